package openai

import (
	"context"
	"encoding/json"
	"maps"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	api "precis/internal/wire/openai"
	"precis/internal/wire/responses"
)

// Hosted is the backend for a paid service, such as OpenAI, OpenRouter, Gemini or DeepSeek.
type Hosted struct{ *Server }

// NewHosted returns the backend for a paid service.
func NewHosted(config backend.Config) Hosted {
	traits := backend.Traits{Provider: "an OpenAI-compatible service"}
	conn := &backend.Conn{Config: config, Paid: true}
	return Hosted{New(traits, conn, Dialect{Options: hostedOptions, Messages: hostedMessages})}
}

// openAICacheLife is how long OpenAI's newer models keep a prompt at the least.
const openAICacheLife = 30 * time.Minute

// hasResponses reports whether the service is known, by its address, to have the Responses API.
func (h Hosted) hasResponses() bool {
	return h.Conn().Host() == "api.openai.com" || strings.HasSuffix(h.Conn().URL, backend.ResponsesEnding)
}

// Choose implements backend.Backend. Unlike a local engine, a service with several models gets no default for an
// unknown name: it has no loaded model to go by, and its first may be its dearest.
func (h Hosted) Choose(ctx context.Context, all backend.Catalog, wanted string) (backend.Listing, error) {
	if model, found := all.Find(wanted); found {
		model.Name = wanted
		return model, nil
	}
	if wanted != "" && h.Conn().Name == "" && len(all.Models) > 1 {
		return backend.Listing{}, chat.Errorf(chat.CodeBadRequest,
			"%s Ask for one of them, or start Précis with --model.", all.Lacks(wanted))
	}
	all.SameName = nil // or the model that the user has named would lose its variant
	return h.Server.Choose(ctx, all, wanted)
}

// Annotate adds the naming rules of services to a catalog.
func (Hosted) Annotate(all *backend.Catalog) {
	all.ServesUnlisted = true
	all.SameName = func(listed, name string) bool { // OpenRouter serves NAME:nitro, and lists only NAME
		return strings.HasPrefix(name, listed+":")
	}
	for i, model := range all.Models {
		if short, prefixed := strings.CutPrefix(model.Name, "models/"); prefixed { // as in Gemini's list
			all.Models[i].Aliases = append(all.Models[i].Aliases, short)
		}
	}
}

// Describe implements backend.Backend.
func (h Hosted) Describe(_ context.Context, all backend.Catalog, model backend.Listing) (backend.Description, error) {
	d := h.Assume(model)
	d.API.Speaks = []chat.Route{chat.Completions}
	d.Template.Structured = isClaude(model.Name) || h.hasResponses()
	if h.hasResponses() {
		d.API.Speaks = append(d.API.Speaks, chat.Responses)
	}
	if takesBreakpoints(d) {
		d.API.CacheLife = openAICacheLife
	}
	return h.WithWindow(d, all)
}

// isClaude recognises the models that services such as OpenRouter pass on to Anthropic.
func isClaude(model string) bool { return strings.Contains(strings.ToLower(model), "claude") }

// takesBreakpoints reports whether a model's cache marks are written as OpenAI's, and not as Anthropic's.
func takesBreakpoints(model backend.Description) bool {
	return model.Template.Structured && !isClaude(model.Name)
}

// What a model may reject, besides the members of backend.Rejected that all services share.
const (
	reasoningWithTools = "reasoning with tools" // on Chat Completions
	responsesRoute     = "the route of Responses"
)

// usesResponses reports whether a request goes by the Responses API. It does wherever it can, since only there does a
// model keep its reasoning from one step to the next. A client of Chat Completions stays with that, if it is served.
func (h Hosted) usesResponses(r backend.Request, rejected backend.Rejected) bool {
	_, staysWithCompletions := r.Passthrough.Original.(*api.Native)
	if h.hasResponses() && !staysWithCompletions {
		return true
	}
	reasonsWithTools := r.Tools != nil && r.Options.Get("reasoning_effort").Str != "none"
	return reasonsWithTools && rejected[reasoningWithTools] && !rejected[responsesRoute]
}

// Send implements backend.Backend.
func (h Hosted) Send(ctx context.Context, x *backend.Exchange) (reply chat.Message, err error) {
	maps.Copy(x.Rejected, h.rejections.Of(x.Model))
	short := *x
	names := shortenNames(&short.Request)
	if h.usesResponses(x.Request, x.Rejected) {
		reply, err = h.respond(ctx, &short)
	} else {
		reply, err = h.Server.Send(ctx, &short)
	}
	return names.restore(reply), err
}

// Adapt implements backend.Backend.
func (h Hosted) Adapt(x *backend.Exchange, err *backend.APIError) bool {
	switch {
	case err.Path == string(chat.Responses):
		return h.adaptResponse(x, err)
	case err.MayNameField() && strings.Contains(err.Message, "tools with reasoning_effort"):
		return h.rejections.Learn(x, []string{reasoningWithTools})
	}
	return h.Server.Adapt(x, err)
}

// Ignored implements backend.Backend.
func (h Hosted) Ignored(model backend.Description, r backend.Request) []string {
	if _, isNative := r.Passthrough.Original.(*responses.Native); isNative {
		return nil
	}
	names := h.dropped(model, r)
	if h.usesResponses(r, h.rejections.Of(r.Model)) {
		names = append(names, r.Requested(responses.Untranslated(r.Options)...)...)
	}
	return names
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
		if calls := messages[i].Calls; x.Rejected[backend.MissingSignature] && calls != nil && calls[0].Extra == nil {
			calls[0].Extra = json.RawMessage(unsignedCall)
		}
	}
	if takesBreakpoints(x.Description) {
		for _, index := range breakpoints(x) {
			messages[index].Mark(api.Breakpoint, json.RawMessage(api.ExplicitBreakpoint))
		}
	} else if (x.Description.Template.Structured || x.Caching.TTL > 0) && !x.Rejected[backend.CacheControl] {
		for _, index := range x.CacheMarks() {
			messages[index].Mark(backend.CacheControl, x.Caching.Mark())
		}
	}
}

// unsignedCall is what Gemini takes in place of a signature, for a call that another model made.
const unsignedCall = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func breakpoints(x *backend.Exchange) []int {
	if !takesBreakpoints(x.Description) || x.Rejected[api.Breakpoint] {
		return nil
	}
	return x.Breakpoints()
}
