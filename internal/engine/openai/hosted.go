package openai

import (
	"context"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	api "precis/internal/wire/openai"
)

// Hosted is the backend for a paid service, such as OpenAI, OpenRouter, Gemini or DeepSeek.
type Hosted struct{ *Server }

// NewHosted returns the backend for a paid service.
func NewHosted(config backend.Config) Hosted {
	traits := backend.Traits{Provider: "an OpenAI-compatible service"}
	dialect := Dialect{Options: hostedOptions, Messages: hostedMessages}
	return Hosted{New(traits, &backend.Conn{Config: config, Paid: true}, dialect)}
}

// Choose implements backend.Backend. Unlike a local engine, a service with several models gets no default for an
// unknown name: it has no loaded model to go by, and its first may be its dearest.
func (h Hosted) Choose(ctx context.Context, all backend.Catalog, wanted string) (backend.Listing, error) {
	withoutVariant, _, _ := strings.Cut(wanted, ":") // OpenRouter serves NAME:nitro, and lists only NAME
	for _, name := range []string{wanted, withoutVariant} {
		if model, found := all.Find(name); found {
			model.Name = wanted
			return model, nil
		}
	}
	if wanted != "" && h.Conn().Name == "" && len(all.Models) > 1 {
		return backend.Listing{}, chat.Errorf(chat.CodeBadRequest,
			"%s Ask for one of them, or start Précis with --model.", all.Lacks(wanted))
	}
	return h.Server.Choose(ctx, all, wanted)
}

// Annotate adds the naming rules of services to a catalog.
func (Hosted) Annotate(all *backend.Catalog) {
	all.ServesUnlisted = true
	for i, model := range all.Models {
		if short, prefixed := strings.CutPrefix(model.Name, "models/"); prefixed { // as in Gemini's list
			all.Models[i].Aliases = append(all.Models[i].Aliases, short)
		}
	}
}

// Describe implements backend.Backend.
func (h Hosted) Describe(_ context.Context, all backend.Catalog, model backend.Listing) (backend.Description, error) {
	d := h.Assume(model)
	// Services such as OpenRouter pass these on to Anthropic.
	d.Template.Structured = strings.Contains(strings.ToLower(model.Name), "claude")
	return h.WithWindow(d, all)
}

// Ignored implements backend.Backend.
func (h Hosted) Ignored(model backend.Description, r backend.Request) []string {
	return h.dropped(model, r)
}

func hostedOptions(_ backend.Description, options backend.Options) {
	delete(options, "top_k")
	delete(options, "min_p")
}

// hostedMessages adds what a service needs back from its own replies, and the cache marks.
func hostedMessages(x *backend.Exchange, messages []api.Message) {
	for i, m := range x.Messages {
		messages[i].Sign(m)
		required := m.Role == chat.Assistant && x.Rejected[backend.MissingReasoning] // even if it is empty
		allowed := m.Details == nil && !x.Rejected[backend.ReasoningContent]
		if allowed && (m.Reasoning != "" || required) {
			messages[i].Reasoning = &m.Reasoning
		}
	}
	if (x.Description.Template.Structured || x.Caching.TTL > 0) && !x.Rejected[backend.CacheControl] {
		for _, index := range x.CacheMarks() {
			messages[index].Mark(x.Caching.Mark())
		}
	}
}
