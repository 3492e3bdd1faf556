package engine_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"precis/internal/engine"
	"precis/internal/lab"
)

// identify returns the provider and the models at an address, as text.
func identify(t *testing.T, url string) string {
	t.Helper()
	identity := lab.Must((&engine.Client{URL: url}).Identify(t.Context()))(t)
	return fmt.Sprint(identity.Provider, " ", identity.Models)
}

func TestEnginesAreToldApart(t *testing.T) {
	const loading = `{"error":{"message":"Loading model","type":"unavailable_error","code":503}}`
	const three = `{"data":[{"id":"a"},{"id":"b"},{"id":"vectors"}]}`
	for want, url := range map[string]string{
		"llama-server []": always(t, http.StatusServiceUnavailable, loading),
		"vLLM [m]":        pages(t, map[string]string{"/v1/models": `{"data":[{"id":"m","owned_by":"vllm"}]}`}),
		"LM Studio [b a]": pages(t, map[string]string{
			"/props":     `{"error":"Unexpected endpoint"}`,
			"/v1/models": three,
			"/api/v0/models": `{"data":[
				{"id":"a","type":"llm","state":"not-loaded","max_context_length":9},
				{"id":"b","type":"vlm","state":"loaded","max_context_length":9},
				{"id":"vectors","type":"embeddings","state":"loaded","max_context_length":9}]}`,
		}),
		"an OpenAI-compatible service [m]": pages(t, map[string]string{
			"/v1/models":   `{"data":[{"id":"text-embedding-3-small"},{"id":"m"}]}`,
			"/api/version": `{"version":"1"}`,
		}),
	} {
		lab.Equal(t, "identity", identify(t, url), want)
	}
}

func TestOnlyOllamaAndLMStudioAreTakenForDaemons(t *testing.T) {
	const list = `{"data":[{"id":"m"}]}`
	const own = `{"models":[],"data":[{"id":"m","max_context_length":9}]}`
	for ownRoute, want := range map[string]bool{"/api/ps": true, "/api/v0/models": true, "/other": false} {
		client := engine.InMemory(fixedRoutes(map[string]string{"/v1/models": list, ownRoute: own}))
		lab.Equal(t, ownRoute, lab.Must(client.Identify(t.Context()))(t).Daemon, want)
	}
}

func TestAnotherWebApplicationIsNoEngine(t *testing.T) {
	for name, url := range map[string]string{
		"a page":       always(t, http.StatusOK, "<!doctype html><title>Shop</title>"),
		"a login":      always(t, http.StatusUnauthorized, `{"error":{"message":"Log in"}}`),
		"maintenance":  always(t, http.StatusServiceUnavailable, "Back soon"),
		"nothing":      always(t, http.StatusNotFound, "Not found"),
		"another list": always(t, http.StatusOK, `{"data":[{"id":1}],"version":"2"}`),
	} {
		identity, err := (&engine.Client{URL: url}).Identify(t.Context())
		lab.True(t, err != nil, "%s was taken for %v", name, identity)
	}
}

func TestASlowDetectionDoesNotUndoAQuickerOne(t *testing.T) {
	client := new(engine.Client)
	var overtaken atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !overtaken.Swap(true) {
			_, _ = client.Identify(r.Context()) // the outer one shows what came of it
		}
		if r.URL.Path != "/v1/models" {
			http.NotFound(w, r)
			return
		}
		_, _ = fmt.Fprint(w, `{"data":[{"type":"model","id":"claude-x"}]}`)
	}))
	defer server.Close()
	client.URL = server.URL
	slow := lab.Must(client.Identify(t.Context()))(t)
	alone := lab.Must((&engine.Client{URL: server.URL}).Identify(t.Context()))(t)
	lab.Equal(t, "the provider", slow.Provider, alone.Provider)
}
