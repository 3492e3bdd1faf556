package engine_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

// wholeReply is the shortest answer to a chat request.
const wholeReply = `{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`

// saying returns a call that forces any model to say reply.
func saying(prompt, reply string) engine.Call {
	return engine.Call{Request: engine.Request{
		Messages: []chat.Message{{Role: chat.User, Text: prompt}},
		Options:  engine.Options{"grammar": fmt.Sprintf("root ::= %q", reply)},
	}}
}

// modelOf returns the model that a client gives for a wanted name.
func modelOf(t *testing.T, client *engine.Client, wanted string) chat.Model {
	t.Helper()
	return lab.Must(client.Model(t.Context(), wanted))(t)
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// fixedRoutes answers with a text for each of the given paths, and with nothing else.
func fixedRoutes(texts map[string]string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		text, ok := texts[r.URL.Path]
		if !ok {
			http.NotFound(w, r)
			return
		}
		_, _ = io.WriteString(w, text)
	}
}

// pages starts a server with fixedRoutes.
func pages(t *testing.T, texts map[string]string) string { return serve(t, fixedRoutes(texts)) }

// always gives every request the same answer.
func always(t *testing.T, status int, text string) string {
	return serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, text, status) })
}
