// Package llamaswap is the backend for llama-swap.
//
// llama-swap starts a server for whichever model a request names, and by default stops the previous one. That server's
// own routes are under /upstream/NAME/, and any request there starts it too. Only /v1/models and /running start
// nothing. Chat requests do not go by /upstream, so that llama-swap applies the user's filters to them.
package llamaswap

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	"precis/internal/engine/llamacpp"
	"precis/internal/engine/openai"
)

// Provider names this kind of engine.
const Provider backend.Provider = "llama-swap"

// Server is the backend for llama-swap. It hands each model to the backend for the server that runs it.
type Server struct {
	*llamacpp.Server
	other *openai.Server // for a server that is not llama-server
}

// New returns the backend.
func New(config backend.Config) Server {
	traits := backend.Traits{Provider: Provider, LoadsModels: true, AlwaysPoll: true}
	conn := &backend.Conn{Config: config, ModelPrefix: upstreamPrefix}
	return Server{Server: llamacpp.NewBehind(traits, conn), other: openai.New(traits, conn, openai.Dialect{})}
}

func upstreamPrefix(model string) string {
	return "/upstream/" + strings.ReplaceAll(url.PathEscape(model), "%2F", "/")
}

// Sent reports whether an error is recognisably llama-swap's, which asks for a key in a way of its own.
func Sent(err *backend.APIError) bool {
	return strings.Contains(err.Header.Get("WWW-Authenticate"), `realm="llama-swap"`)
}

// Detect reports whether the engine is llama-swap, and if so adds to the catalog which models are running.
// Older versions do not say that in their list.
func (s Server) Detect(ctx context.Context, all *backend.Catalog) bool {
	if all.OwnedBy() != "llama-swap" {
		return false
	}
	all.ServesUnlisted = true
	running := s.Conn().TryFetch(ctx, "/running", nil).Get("running")
	for i := range all.Models {
		model := &all.Models[i]
		process := backend.FindObject(running, "model", model.Name)
		model.Aliases = backend.Strings(model.Entry.Get("meta.llamaswap.aliases"))
		model.Loaded = slices.Contains([]string{"ready", "starting"}, process.Get("state").Str)
		model.Embeds = model.Embeds || backend.EmbeddingFlag.MatchString(process.Get("cmd").Str)
	}
	return true
}

// Describe implements backend.Backend. It starts the model's server.
func (s Server) Describe(ctx context.Context, all backend.Catalog, model backend.Listing) (backend.Description, error) {
	conn := s.Conn()
	var props llamacpp.Props
	err := conn.FetchJSON(ctx, conn.ModelPath(model.Name, "/props"), nil, &props)
	apiErr, _ := errors.AsType[*backend.APIError](err)
	status := backend.StatusOf(err)
	switch {
	case err == nil && props.IsSingle():
		return s.DescribeProps(ctx, model.Name, props)
	case !model.Listed() && status == http.StatusNotFound && apiErr.Message == "model not found":
		return backend.Description{}, all.NotFound(model.Name)
	case status >= http.StatusInternalServerError, err != nil && chat.Explain(err).Code != chat.CodeEngine:
		return backend.Description{}, err // llama-swap is down, or could not start the server
	}
	d := s.other.Assume(model) // the server runs, and has no /props
	own := backend.Listing{Entry: conn.TryFetch(ctx, conn.ModelPath(model.Name, "/v1/models"), nil).Get("data.0")}
	d.Window = cmp.Or(own.Window(), d.Window)
	return s.other.WithWindow(d, all)
}

func (s Server) backendFor(model backend.Description) backend.Backend {
	if model.Estimated {
		return s.other
	}
	return s.Server
}

// Count implements backend.Backend.
func (s Server) Count(ctx context.Context, model backend.Description, r backend.Request) (int, error) {
	return s.backendFor(model).Count(ctx, model, r)
}

// CountText implements backend.Backend.
func (s Server) CountText(ctx context.Context, model backend.Description, text string) (int, error) {
	return s.backendFor(model).CountText(ctx, model, text)
}

// Send implements backend.Backend.
func (s Server) Send(ctx context.Context, x *backend.Exchange) (chat.Message, error) {
	return s.backendFor(x.Description).Send(ctx, x)
}

// Adapt implements backend.Backend.
func (s Server) Adapt(x *backend.Exchange, err *backend.APIError) bool {
	return s.backendFor(x.Description).Adapt(x, err)
}

// Ignored implements backend.Backend.
func (s Server) Ignored(model backend.Description, r backend.Request) []string {
	return s.backendFor(model).Ignored(model, r)
}
