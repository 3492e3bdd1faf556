package engine_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/engine"
	"precis/internal/lab"
)

// swap stands in for llama-swap, with the routes and answers of its internal/server package as of August 2026.
// It runs one model at a time, and notes each that it starts.
type swap struct {
	url     string
	servers map[string]string // the address for each model; one whose name starts with "hidden" is not listed

	mu     sync.Mutex
	starts []string
}

func startSwap(t *testing.T, servers map[string]string) *swap {
	s := &swap{servers: servers}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", s.list)
	mux.HandleFunc("GET /running", s.running)
	mux.HandleFunc("GET /api/version", fixedRoutes(map[string]string{"/api/version": `{"version":"v250"}`}))
	mux.HandleFunc("/upstream/", s.upstream)
	mux.HandleFunc("GET /props", func(w http.ResponseWriter, r *http.Request) {
		s.forward(w, r, r.URL.Query().Get("model"))
	})
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.forward(w, r, gjson.GetBytes(body, "model").Str)
	})
	s.url = serve(t, mux.ServeHTTP)
	return s
}

// started returns the models that were started, in order.
func (s *swap) started() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.starts)
}

func (s *swap) load(model string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.starts = slices.Compact(append(s.starts, model))
}

func (s *swap) list(w http.ResponseWriter, _ *http.Request) {
	var data []engine.Options
	for _, name := range slices.Sorted(maps.Keys(s.servers)) {
		if !strings.HasPrefix(name, "hidden") {
			data = append(data, engine.Options{"id": name, "owned_by": "llama-swap"})
		}
	}
	_ = json.NewEncoder(w).Encode(engine.Options{"object": "list", "data": data})
}

func (s *swap) running(w http.ResponseWriter, _ *http.Request) {
	running := []engine.Options{}
	if started := s.started(); len(started) > 0 {
		running = append(running, engine.Options{"model": started[len(started)-1], "state": "ready"})
	}
	_ = json.NewEncoder(w).Encode(engine.Options{"running": running})
}

func (s *swap) upstream(w http.ResponseWriter, r *http.Request) {
	for name := range s.servers {
		if rest, found := strings.CutPrefix(r.URL.Path, "/upstream/"+name+"/"); found {
			body, _ := io.ReadAll(r.Body) // whole, or a quick answer would close it under the transport
			r.Body = io.NopCloser(bytes.NewReader(body))
			r.URL.Path = "/" + rest
			s.forward(w, r, name)
			return
		}
	}
	http.Error(w, `{"error":{"message":"model not found"}}`, http.StatusNotFound)
}

func (s *swap) forward(w http.ResponseWriter, r *http.Request, model string) {
	if s.servers[model] == "" {
		http.Error(w, `{"error":{"message":"no model id could be identified"}}`, http.StatusNotFound)
		return
	}
	s.load(model)
	server, _ := url.Parse(s.servers[model])
	proxy := httputil.NewSingleHostReverseProxy(server)
	proxy.Transport = &http.Transport{DisableKeepAlives: true}
	proxy.ServeHTTP(w, r)
}

func TestLlamaSwap(t *testing.T) {
	const large = "maker/large #2:Q4"
	small := lab.StartTiny(t, "llama2", 512).URL
	servers := map[string]string{
		"a-small": small,
		"hidden":  small,
		large:     lab.StartTiny(t, "smollm2", 1024).URL,
		"vllm":    pages(t, map[string]string{"/v1/models": `{"data":[{"id":"m","max_model_len":3000}]}`}),
		"wrecked": always(t, http.StatusBadGateway, `{"error":{"message":"upstream command exited"}}`),
	}

	t.Run("counts exactly", func(t *testing.T) {
		s := startSwap(t, servers)
		client := &engine.Client{URL: s.url, Name: large}
		model := modelOf(t, client, "made-up")
		lab.Equal(t, "window", model.Window, 1024)
		lab.Equal(t, "estimated", model.Estimated, false)
		call := saying("Hello there.", "Hi")
		call.Model = model.Name
		reply := lab.Must(client.Complete(t.Context(), call))(t)
		lab.Equal(t, "count", lab.Must(client.Count(t.Context(), call.Request))(t), reply.Usage.Prompt)
		lab.Equal(t, "models started", fmt.Sprint(s.started()), "["+large+"]")
	})
	t.Run("is watched without starting anything", func(t *testing.T) {
		s := startSwap(t, servers)
		client := &engine.Client{URL: s.url, Name: "a-small"}
		lab.Equal(t, "maker", lab.Must(client.Identify(t.Context()))(t).Provider, "llama-swap")
		idle := lab.Must(client.CheckHealth(t.Context(), ""))(t)
		lab.Equal(t, "models started", len(s.started()), 0)

		modelOf(t, client, "")
		s.load(large) // for somebody else
		lab.Equal(t, "the pulse after a swap", lab.Must(client.CheckHealth(t.Context(), ""))(t), idle)
		lab.Equal(t, "models started", fmt.Sprint(s.started()), "[a-small "+large+"]")
	})
	t.Run("uses the model that is loaded", func(t *testing.T) {
		s := startSwap(t, servers)
		s.load(large)
		client := &engine.Client{URL: s.url, SummaryModel: "a-small"}
		lab.Equal(t, "model", modelOf(t, client, "").Name, large)
		s.load("a-small")
		lab.Equal(t, "after a summary by another", modelOf(t, client, "").Name, large)
		s.load("vllm")
		lab.Equal(t, "after the user loaded another", modelOf(t, client, "").Name, "vllm")
	})
	t.Run("estimates only for another server", func(t *testing.T) {
		client := &engine.Client{URL: startSwap(t, servers).url, Estimate: func(string) int { return 1000 }}
		modelOf(t, client, large)
		lab.Equal(t, "window", modelOf(t, client, "vllm").Window, 3000)
		lab.Equal(t, "its count", lab.Must(client.CountText(t.Context(), "vllm", "word"))(t), 1000)
		lab.Equal(t, "llama-server's count", lab.Must(client.CountText(t.Context(), large, "word"))(t), 1)
	})
	t.Run("tells an unlisted model from a missing one", func(t *testing.T) {
		s := startSwap(t, servers)
		_, err := (&engine.Client{URL: s.url, Name: "huge", Window: 4096}).Model(t.Context(), "")
		lab.Fails(t, err, `no model "huge"`, "a-small")
		lab.Equal(t, "models started", len(s.started()), 0)
		lab.Equal(t, "window", modelOf(t, &engine.Client{URL: s.url, Name: "hidden"}, "").Window, 512)
	})
	t.Run("says why a model does not start", func(t *testing.T) {
		_, err := (&engine.Client{URL: startSwap(t, servers).url}).Model(t.Context(), "wrecked")
		lab.Fails(t, err, "upstream command exited")
	})
}
