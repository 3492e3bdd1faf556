package proxy

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/live"
	"precis/internal/store"
	"precis/internal/turn"
	"precis/internal/turn/settings"
	"precis/internal/wire/openai"
)

// newProxy returns a proxy with a real store, and nothing to ask for a reply.
func newProxy(t testing.TB) (*Proxy, *strings.Builder) {
	database := lab.Must(store.Open(t.Context(), t.TempDir()))(t)
	t.Cleanup(func() { _ = database.Close() })
	logs := new(strings.Builder)
	hub := live.NewHub(database, lab.Must(live.Alone(t.Context()))(t), func(string) {})
	defaults := lab.Must(settings.LoadDefaults(t.Context(), database, window.Default(), nil))(t)
	builder := &turn.Builder{Engines: engine.Alone(new(engine.Client))}
	p := New(hub, database, builder, defaults, slog.New(slog.NewTextHandler(logs, nil)))
	t.Cleanup(p.Close)
	return p, logs
}

func post(handler http.Handler, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
	return answer
}

func historyOf(t *testing.T, p *Proxy, texts ...string) *history {
	r := &request{parse: openai.ReadMessage}
	for _, text := range texts {
		r.messages = append(r.messages, fmt.Sprintf(`{"role":"user","content":%q}`, text))
	}
	return lab.Must(p.history(r))(t)
}

func TestAPanicEndsOneRequestInItsOwnShape(t *testing.T) {
	for route, want := range map[string]string{
		"POST /v1/chat/completions": `"type":"server_error"`,
		"POST /v1/messages":         `"type":"api_error"`,
	} {
		p, logs := newProxy(t)
		early := post(p.handler(p.clientAPIs()[route], func(exchange) error { panic("a bug") }), "")
		lab.Equal(t, "the status", early.Code, http.StatusInternalServerError)
		lab.Contains(t, early.Body.String(), want, "met a fault")
		lab.Contains(t, logs.String(), "a bug", "proxy_test.go")

		late := post(p.handler(p.clientAPIs()[route], func(x exchange) error {
			lab.OK(t, x.client.read(&request{source: x.in, options: map[string]any{}}))
			lab.OK(t, x.out.event("", []byte("{}")))
			panic("a bug")
		}), "")
		events := strings.Split(strings.TrimSpace(late.Body.String()), "\n\n")
		lab.Contains(t, events[len(events)-1], "data: ", want)
	}
}

func TestAPanicBetweenRequestsLetsTheNextOneThrough(t *testing.T) {
	p, logs := newProxy(t)
	branch, _, err := p.storeHistory(t.Context(), historyOf(t, p, "Hello"))
	lab.OK(t, err)
	p.inBackground(branch, func(context.Context) error { panic("a bug") })
	next, _, err := p.storeHistory(t.Context(), historyOf(t, p, "Hello", "Again"))
	lab.OK(t, err)
	lab.Equal(t, "the conversation", next.ID, branch.ID)
	lab.Contains(t, logs.String(), "a bug")
}

func TestOnlyTheSameHistoryWaitsForOneThatIsBeingStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := newProxy(t)
		slow := historyOf(t, p, "Hello", "Slow")
		end := lab.Must(p.storing.lock(t.Context(), slow.chainKey(1)))(t)
		stored := make(chan string, 2)
		for _, last := range []string{"Slow", "Other"} {
			h := historyOf(t, p, "Hello", last)
			go func() {
				_, _, err := p.storeHistory(t.Context(), h)
				stored <- fmt.Sprint(last, " ", err)
			}()
		}
		synctest.Wait()
		lab.Equal(t, "histories stored", len(stored), 1)
		lab.Equal(t, "the first", <-stored, "Other <nil>")
		end()
		lab.Equal(t, "the second", <-stored, "Slow <nil>")
	})
}

func TestSixtyFourAgentsKeepTheirDigestsInABoundedCache(t *testing.T) {
	cache := newDigestCache()
	parsed := 0
	send := func(agent int) {
		r := &request{messages: make([]string, 4000), parse: func(gjson.Result) ([]chat.Message, error) {
			parsed++
			return []chat.Message{{}}, nil
		}}
		for i := range r.messages {
			r.messages[i] = fmt.Sprintf("[%d,%d]", agent, i)
			lab.Must(cache.of(r, i))(t)
		}
	}
	for turn := range 2 * 64 {
		send(turn % 64)
	}
	lab.Equal(t, "messages parsed", parsed, 64*4000)
	send(64)
	send(65)
	parsed = 0
	send(0)
	lab.True(t, parsed > 0, "the cache grew past its bound")
}

func TestAMessagesStreamHasABlockForEachPart(t *testing.T) {
	p, _ := newProxy(t)
	answer := post(p.handler(newMessagesAPI, func(x exchange) error {
		lab.Must(readRequest(x.in, x.client))(t)
		lab.OK(t, x.client.relay([]byte(`{"choices":[{"delta":{"reasoning_content":"Hm.","content":"Yes."}}]}`)))
		x.client.finish(chat.Message{Calls: []chat.Call{{ID: "a", Name: "f", Arguments: "not JSON"}}})
		return nil
	}), `{"stream":true,"messages":[{}]}`)
	lab.Contains(t, answer.Body.String(),
		`{"delta":{"thinking":"Hm.","type":"thinking_delta"},"index":0`,
		`{"delta":{"text":"Yes.","type":"text_delta"},"index":1`,
		`{"delta":{"partial_json":"{}","type":"input_json_delta"},"index":2`,
		`"stop_reason":"tool_use"`, "event: message_stop")
}
