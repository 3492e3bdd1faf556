// Package llamacpp is the backend for llama.cpp's llama-server, with one model or as a router for several.
//
// It is the only engine that shows its prompts and its cache. So this backend counts exactly, probes the chat template,
// keeps a conversation on its slot, places checkpoints, and saves slots to files.
package llamacpp

import (
	"context"
	"slices"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	"precis/internal/engine/openai"
)

// Provider names this kind of engine.
const Provider backend.Provider = "llama-server"

// Server is the backend for a llama-server that is asked for each model by name, as a router is. See also Single.
type Server struct {
	*backend.Base
	conn   *backend.Conn
	models *lru.Cache[string, *modelState] // by the model's ID

	// What the engine is believed to have cached. A restart voids it.
	served      *lru.Cache[string, struct{}]   // the owners whose prompts it has read
	checkpoints *lru.Cache[string, checkpoint] // by owner: the newest that Précis placed
	lastOwner   atomic.Value                   // a string: the owner of the last call

	// The two signs of a restart.
	runs     *lru.Cache[string, string] // by model name: the Run in its last props
	failures atomic.Int64               // the connection's count of failures at the last call
}

// New returns the backend.
func New(config backend.Config) *Server {
	return NewBehind(backend.Traits{Provider: Provider, LoadsModels: true}, &backend.Conn{Config: config})
}

// NewBehind returns the backend for llama-servers that are reached through another program.
func NewBehind(traits backend.Traits, conn *backend.Conn) *Server {
	return &Server{
		Base:        backend.NewBase(traits, conn),
		conn:        conn,
		models:      backend.NewCache[*modelState](backend.MaxModels),
		served:      backend.NewCache[struct{}](backend.MaxOwners),
		checkpoints: backend.NewCache[checkpoint](backend.MaxOwners),
		runs:        backend.NewCache[string](backend.MaxModels),
	}
}

// Sent reports whether an error is recognisably llama-server's, by how it says that it is loading or wants a key.
// The status alone does not tell, since any web application may give it.
func Sent(err *backend.APIError) bool {
	said := err.Body.Get("error.type").Str + ": " + err.Body.Get("error.message").Str
	return said == "unavailable_error: Loading model" || said == "authentication_error: Invalid API Key"
}

// Send implements backend.Backend. Before the call itself, it gets a slot's cache ready for it.
func (s *Server) Send(ctx context.Context, x *backend.Exchange) (chat.Message, error) {
	defer x.WatchUnstreamed(ctx, s.pollSlots(x.Model))()
	request := openai.WithStreaming(x.Request)
	if request.Streams() {
		request.Options["return_progress"] = true
	}

	slot := s.pinSlot(ctx, x.Call).With(s.restoreSlot(ctx, x.Call))
	x.Watchdog.Reset()
	slot, early := s.placeCheckpoints(ctx, x, request, slot)

	request.Options = slot.With(request.Options)
	if request.WantsAnyObject() && !mayCallTool(request) {
		// The engine enforces a format only if it has a schema, and with a schema the model cannot call a tool.
		anyObject := backend.Options{"type": "object"}
		request.Options["response_format"] = backend.Options{"type": "json_object", "schema": anyObject}
	}
	reply, err := openai.Complete(ctx, s.conn, x, request.Body(), func(d backend.Delta) {
		if d.Progress != nil {
			d.Progress = early.progress(d.Progress.Read, d.Progress.Total)
		}
		x.Emit(d)
	})
	early.addTo(reply.Usage)
	return reply, err
}

// Adapt implements backend.Backend. llama-server ignores unknown fields, so there is nothing to learn.
func (s *Server) Adapt(*backend.Exchange, *backend.APIError) bool { return false }

// Ignored implements backend.Backend.
func (s *Server) Ignored(model backend.Description, r backend.Request) []string {
	names := slices.Concat(r.HostedOptions(), r.HostedMembers())
	state, known := s.models.Get(model.ID)
	if known && !state.readsEffort && r.Options.Get("reasoning_effort").Str != "none" {
		names = append(names, r.Requested("reasoning_effort")...)
	}
	if !mayCallTool(r) {
		return names
	}
	if r.WantsAnyObject() {
		names = append(names, "response_format")
	}
	format := r.Options.Get("response_format")
	if format.Get("schema").IsObject() || format.Get("json_schema.schema").IsObject() {
		names = append(names, "tools") // the schema's grammar allows no call
	}
	return names
}

func mayCallTool(r backend.Request) bool {
	return r.Tools != nil && r.Options.Get("tool_choice").Str != "none"
}
