package lab

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
)

// NewStandIn returns a script with no real engine behind it, for tests of what happens around a reply. It passes for
// a hosted service with the given window, and takes four bytes for a token. No connection to it stays open, so a
// synctest bubble may call one that was made outside.
func NewStandIn(owner Owner, window int) *Script {
	const bytesPerToken = 4
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		models := []object{{"id": "stand-in", "context_length": window}}
		_ = json.NewEncoder(w).Encode(object{"object": "list", "data": models}) // the client went away
	})
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		size, _ := io.Copy(io.Discard, r.Body)
		_ = json.NewEncoder(w).Encode(object{"usage": object{"prompt_tokens": size / bytesPerToken}})
	})
	engine := httptest.NewServer(mux)
	owner.Cleanup(engine.Close)
	script := NewScript(owner, &Engine{URL: engine.URL})
	script.server.Config.SetKeepAlivesEnabled(false)
	return script
}
