package engine_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

// hostedClient starts a service at base that has one model.
func hostedClient(t *testing.T, base, model string, answer func(http.ResponseWriter, gjson.Result)) *engine.Client {
	mux := http.NewServeMux()
	mux.HandleFunc(base+"/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"data":[{"id":%q,"context_length":9000}]}`, model)
	})
	mux.HandleFunc(base+"/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		answer(w, gjson.ParseBytes(lab.Must(io.ReadAll(r.Body))(t)))
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	client := &engine.Client{URL: server.URL + strings.TrimSuffix(base, "/v1"), Estimate: func(string) int { return 1 }}
	modelOf(t, client, "")
	return client
}

// hosted returns a function that asks such a service.
func hosted(
	t *testing.T, base, model string, answer func(w http.ResponseWriter, body gjson.Result),
) func(engine.Request) (chat.Message, error) {
	client := hostedClient(t, base, model, answer)
	return func(r engine.Request) (chat.Message, error) {
		r.Model = model
		return client.Complete(t.Context(), engine.Call{Request: r})
	}
}

func stream(w http.ResponseWriter, deltas ...string) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, delta := range deltas {
		_, _ = fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s}]}\n\n", delta)
	}
	_, _ = io.WriteString(w, `data: {"choices":[{"delta":{},"finish_reason":"stop"}]}`+"\n\n")
}

func TestWhatAServiceNeedsBackGoesBack(t *testing.T) {
	const (
		signed   = `{"id":"a","function":{"name":"f","arguments":"{}"},"extra_content":{"google":{"thought_signature":"S"}}}`
		unsigned = `{"id":"b","function":{"name":"f","arguments":"{}"}}`
	)
	for _, c := range []struct {
		base, path, want string
		deltas           []string
	}{
		{"/v1", "reasoning_content", `"So."`, []string{`{"reasoning_content":"So."}`, `{"content":"Yes"}`}},
		{"/v1beta/openai", "tool_calls.#.[id,extra_content.google.thought_signature]", `[["a","S"],["b"]]`,
			[]string{`{"tool_calls":[` + signed + `]}`, `{"tool_calls":[` + unsigned + `]}`}},
		{"/v4", "tool_calls.#.id", `["a","b"]`,
			[]string{`{"tool_calls":[{"index":0,"id":"a"}]}`, `{"tool_calls":[{"index":0,"id":"b"}]}`}},
		{"/api/v1", "reasoning_details", `[{"type":"t","index":0,"text":"So it is.","signature":"S"}]`, []string{
			`{"reasoning":"So ","reasoning_details":[{"type":"t","index":0,"text":"So "}]}`,
			`{"reasoning":"it is.","reasoning_details":[{"type":"t","index":0,"text":"it is.","signature":"S"}]}`,
		}},
	} {
		var sent gjson.Result
		ask := hosted(t, c.base, "m", func(w http.ResponseWriter, body gjson.Result) {
			sent = body
			stream(w, c.deltas...)
		})
		reply := lab.Must(ask(engine.Request{}))(t)
		lab.Must(ask(engine.Request{Messages: []chat.Message{reply}}))(t)
		lab.Equal(t, c.base, sent.Get("messages.0."+c.path).Raw, c.want)
	}
}

func TestClaudeGetsItsMarksThroughAnotherService(t *testing.T) {
	var talk []chat.Message
	for _, role := range []chat.Role{chat.System, chat.User, chat.Assistant, chat.Tool, chat.User} {
		talk = append(talk, chat.Message{Role: role, Text: string(role)})
	}
	for model, want := range map[string]string{"anthropic/claude-x": `["system","user","tool"]`, "other": "[]"} {
		ask := hosted(t, "/v1", model, func(w http.ResponseWriter, body gjson.Result) {
			lab.Equal(t, model, body.Get(`messages.#(content.0.cache_control.type=="ephemeral")#.role`).Raw, want)
			stream(w)
		})
		lab.Must(ask(engine.Request{Messages: talk, Caching: engine.Caching{Ephemeral: 1}}))(t)
	}
}

func TestAFieldOfOursThatIsRefusedIsLearned(t *testing.T) {
	requests := 0
	ask := hosted(t, "/v1", "m", func(w http.ResponseWriter, body gjson.Result) {
		requests++
		for _, name := range []string{"temperature", "reasoning_content", "stream_options"} {
			if strings.Contains(body.Raw, name) {
				http.Error(w, `[{"error":{"message":"property '`+name+`' is unsupported"}}]`, http.StatusBadRequest)
				return
			}
		}
		stream(w)
	})
	request := engine.Request{
		Messages: []chat.Message{{Role: chat.Assistant, Text: "Yes", Reasoning: "So."}},
		Options:  engine.Options{"temperature": 0.3},
	}
	lab.Must(ask(request))(t)
	lab.Must(ask(request))(t)
	lab.Equal(t, "requests: three refused, and two answered", requests, 5)

	request.ClientOptions = []string{"temperature"}
	_, err := ask(request)
	lab.Fails(t, err, "'temperature' is unsupported")
}

func TestARequestThatMayBeBilledIsSentOnce(t *testing.T) {
	var requests atomic.Int32
	ask := hosted(t, "/v1", "m", func(http.ResponseWriter, gjson.Result) {
		requests.Add(1)
		panic(http.ErrAbortHandler) // on a connection that was kept, where llama-server would be asked again
	})
	_, err := ask(engine.Request{})
	lab.True(t, errors.Is(err, engine.ErrMayBeBilled), "%v", err)
	lab.Equal(t, "requests", requests.Load(), 1)
}

func TestAKeyDoesNotFollowARedirectElsewhere(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was asked") }))
	defer elsewhere.Close()
	service := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer service.Close()
	_, err := (&engine.Client{URL: service.URL + "/anthropic", Key: "the-key"}).Model(t.Context(), "")
	lab.True(t, err != nil, "a model was found")
}
