package engine

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"precis/internal/chat"
)

// llama-swap starts a server for whichever model a request names, and by default stops the one before.
// That server's own routes are under /upstream/NAME/, and any request there starts it too.
// Only /v1/models and /running leave everything as it is.

// addSwap adds what llama-swap runs. Its older versions do not say so in their list.
func (s *site) addSwap(ctx context.Context, all *catalog) {
	all.maker = LlamaSwap
	running := s.peek(ctx, "/running", nil).Get("running")
	for i := range all.models {
		model := &all.models[i]
		process := member(running, "model", model.name)
		model.aliases = texts(model.entry.Get("meta.llamaswap.aliases"))
		model.loaded = slices.Contains([]string{"ready", "starting"}, process.Get("state").Str)
		model.embeds = model.embeds || embeddingFlag.MatchString(process.Get("cmd").Str)
	}
}

// upstream returns what goes before the routes that only llama-server has, such as /tokenize.
// Chat requests do not take it, so that llama-swap applies the user's filters to them.
func (s *site) upstream(model string) string {
	if s.knownMaker() != LlamaSwap {
		return ""
	}
	return "/upstream/" + strings.ReplaceAll(url.PathEscape(model), "%2F", "/")
}

// describeSwapped describes one model of llama-swap, which loads it. Its server need not be llama-server.
func (s *site) describeSwapped(ctx context.Context, all catalog, model offer) (description, error) {
	var p props
	err := s.call(ctx, s.upstream(model.name)+"/props", nil, &p)
	switch {
	case err == nil && p.single():
		return description{name: model.name, props: p}, nil
	case !model.listed() && swapLacks(err):
		return description{}, missing(model.name, all.names())
	case swapFailed(err):
		return description{}, err
	}
	d := newOther(model)
	own := s.peek(ctx, s.upstream(model.name)+"/v1/models", nil).Get("data.0")
	d.props.Settings.Window = cmp.Or(listedWindow(own), d.props.Settings.Window)
	return s.withWindow(d, all)
}

// swapLacks reports whether llama-swap says that it has no such model, as against a server that has no /props.
func swapLacks(err error) bool {
	r, refused := errors.AsType[*Refusal](err)
	return refused && r.Status == http.StatusNotFound && r.Message == "model not found"
}

// swapFailed reports whether llama-swap is down, or could not start the model's server.
func swapFailed(err error) bool {
	if r, refused := errors.AsType[*Refusal](err); refused && r.Status >= http.StatusInternalServerError {
		return true
	}
	return err != nil && chat.Explain(err).Code != chat.CodeEngine
}
