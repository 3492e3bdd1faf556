package server

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	"precis/internal/lab"
	"precis/internal/live/frame"
	"precis/internal/store"
)

// endlessStreams has, by route, the events that open a reply, and last the one that is repeated for ever.
var endlessStreams = map[string][]string{
	completions: {`{"id":"one","choices":[{"index":0,"delta":{"content":%q}}]}`},
	"/v1/responses": {
		`{"type":"response.created","response":{"id":"one"}}`,
		`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","role":"assistant"}}`,
		`{"type":"response.output_text.delta","output_index":0,"delta":%q}`,
	},
	"/v1/messages": {
		`{"type":"message_start","message":{"id":"one","usage":{"input_tokens":9}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":%q}}`,
	},
}

// endlessEngine is a service that answers with those streams. Its address and its list of models tell its API.
type endlessEngine struct{ address, models string }

var endlessEngines = map[string]endlessEngine{
	"Chat Completions": {"", `{"data":[{"id":"m","context_length":8192}]}`},
	"Responses":        {"/v1/responses", `{"data":[{"id":"m","context_length":8192}]}`},
	"Messages":         {"", `{"data":[{"type":"model","id":"m","max_input_tokens":8192}],"has_more":false}`},
}

// endlessWords is large, so that the limit is soon reached.
var endlessWords = strings.Repeat("and on ", 1<<14)

func (e endlessEngine) start(t *testing.T) *testService {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, e.models) })
	mux.HandleFunc("POST /v1/", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		events := endlessStreams[r.URL.Path]
		if events == nil || !gjson.GetBytes(body, "stream").Bool() {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		var err error
		for _, event := range events[:len(events)-1] {
			_, err = fmt.Fprintf(w, "data: %s\n\n", event)
		}
		for err == nil {
			_, err = fmt.Fprintf(w, "data: "+events[len(events)-1]+"\n\n", endlessWords)
		}
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return newTestServiceAt(t, server.URL+e.address)
}

func (s *testService) checkCutReplyIsStored(id string) {
	for _, e := range lab.Must(s.config.Store.Log(s.t.Context(), id, 0))(s.t) {
		if e.IsReply() {
			lab.Equal(s.t, "its ending", e.Message.Ending, chat.Cut)
			lab.AtLeast(s.t, "its bytes", len(e.Message.Text), backend.MaxReply)
			lab.Below(s.t, "its bytes", len(e.Message.Text), backend.MaxReply+len(endlessWords))
			return
		}
	}
	s.t.Error("no reply is stored")
}

func TestAnEndlessReplyIsCutAndKeptInTheChat(t *testing.T) {
	s := endlessEngines["Chat Completions"].start(t)
	client := s.dial()
	client.conn.SetReadLimit(-1)
	client.send(frame.Request{Type: frame.Open}).send(frame.Request{Type: frame.Send, Text: "Go on."})
	lab.Contains(t, next[frame.Notice](client).Text, "reached the token limit")
	s.checkCutReplyIsStored(lab.Must(s.config.Store.List(t.Context(), store.Filter{}, 0, 1))(t)[0].ID)
}

func TestAnEndlessReplyEndsForAClientAsAtItsOwnLimit(t *testing.T) {
	const request = `{"model":"m","stream":true,%q:[{"role":"user","content":%q}]}`
	for name, engine := range endlessEngines {
		t.Run(name, func(t *testing.T) {
			s := engine.start(t)
			for _, c := range []struct{ path, list, reason, last string }{
				{completions, "messages", `"finish_reason":"length"`, "[DONE]"},
				{"/v1/messages", "messages", `"stop_reason":"max_tokens"`, "message_stop"},
				{"/v1/responses", "input", `"reason":"max_output_tokens"`, "response.incomplete"},
			} {
				body := fmt.Sprintf(request, c.list, "Go on, through "+c.path)
				response, stream := s.post(c.path, "application/json", strings.NewReader(body))
				lab.Contains(t, strings.ReplaceAll(stream, endlessWords, ""), c.reason, c.last)
				s.checkCutReplyIsStored(response.Header.Get("Precis-Conversation"))
			}
		})
	}
}
