// Package openai has the backends for engines that speak OpenAI's APIs and cannot count a prompt:
// hosted services, vLLM and LM Studio. The backends for Ollama, llama-swap and llama-server build on it.
package openai

import (
	"context"
	"maps"
	"net/http"
	"slices"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	api "precis/internal/wire/openai"
	"precis/internal/wire/responses"
)

// Dialect is how an engine differs from a plain OpenAI-compatible server. Its zero value is such a server.
type Dialect struct {
	// Options, if set, adjusts a request's options in place.
	Options func(model backend.Description, options backend.Options)
	// Messages, if set, adjusts the messages in place. They start without their reasoning.
	Messages func(x *backend.Exchange, messages []api.Message)
	// TemplateArguments says that the engine takes chat_template_kwargs.
	TemplateArguments bool
}

// Server is the backend for an OpenAI-compatible server.
type Server struct {
	*backend.Base
	*backend.Estimator
	dialect    Dialect
	rejections backend.Rejections
}

// New returns the backend for a server that speaks a dialect.
func New(traits backend.Traits, conn *backend.Conn, dialect Dialect) *Server {
	return &Server{
		Base:       backend.NewBase(traits, conn),
		Estimator:  backend.NewEstimator(conn, nil),
		dialect:    dialect,
		rejections: backend.NewRejections(),
	}
}

// NewVLLM returns the backend for vLLM.
func NewVLLM(config backend.Config) *Server {
	dialect := Dialect{TemplateArguments: true, Messages: AddLiveReasoning}
	return New(backend.Traits{Provider: "vLLM"}, &backend.Conn{Config: config}, dialect)
}

// AddLiveReasoning is a Dialect's Messages for an engine that takes back the reasoning since the user's last message.
func AddLiveReasoning(x *backend.Exchange, messages []api.Message) {
	for i, m := range slices.Backward(x.Messages) {
		if m.Role == chat.User {
			break
		}
		messages[i].Thinking = m.Reasoning
	}
}

// IsVLLM reports whether a catalog is vLLM's.
func IsVLLM(all backend.Catalog) bool { return all.OwnedBy() == "vllm" }

// Describe implements backend.Backend.
func (s *Server) Describe(_ context.Context, all backend.Catalog, model backend.Listing) (backend.Description, error) {
	d := s.Assume(model)
	d.Template.LiveReasoning = s.dialect.Messages != nil
	return s.WithWindow(d, all)
}

// Send implements backend.Backend.
func (s *Server) Send(ctx context.Context, x *backend.Exchange) (chat.Message, error) {
	defer x.WatchUnstreamed(ctx, backend.CannotPoll)()
	maps.Copy(x.Rejected, s.rejections.Of(x.Model))
	request := x.Request
	request.Options = s.translate(x.Description, WithStreaming(request), x.Rejected)
	messages := api.NewMessages(request.Messages)
	for i := range messages {
		messages[i].Reasoning = nil
	}
	if s.dialect.Messages != nil {
		s.dialect.Messages(x, messages)
	}
	var sent any = messages
	if native, isNative := x.Passthrough.Original.(*api.Native); isNative {
		sent = native.Restore(x.Messages, messages)
		addStreamOptions(request.Options, native)
	}
	reply, err := Complete(ctx, s.Conn(), x, request.BodyWith(sent), x.Emit)
	s.Calibrate(x, reply.Usage)
	if x.Description.Unlisted && x.Model == s.Conn().Name && backend.StatusOf(err) == http.StatusNotFound {
		if all, listErr := backend.ParseCatalog(s.ListModels(ctx)); listErr == nil {
			return reply, all.NotFound(x.Model)
		}
	}
	return reply, err
}

// WithStreaming returns r with the options that ask for a stream and its usage, unless r wants no stream.
func WithStreaming(r backend.Request) backend.Request {
	if r.Streams() {
		r.Options = r.Options.With(backend.Options{"stream": true, "stream_options": backend.Options{"include_usage": true}})
	}
	return r
}

// addStreamOptions adds the client's own to ours, which ask for the usage whether or not it does.
func addStreamOptions(options backend.Options, native *api.Native) {
	if ours, streams := options["stream_options"].(backend.Options); streams {
		theirs, _ := native.StreamOptions.Value().(map[string]any)
		options["stream_options"] = backend.Options(theirs).With(ours)
	}
}

// clientHeader returns the headers of a proxy client of one of OpenAI's APIs that go on with its request.
func clientHeader(r backend.Request) http.Header {
	switch native := r.Passthrough.Original.(type) {
	case *api.Native:
		return native.Header
	case *responses.Native:
		return native.Header
	}
	return nil
}

// llamaOptions are options that only llama-server takes. A strict service rejects a request that has one.
var llamaOptions = []string{
	"return_progress", "n_cache_reuse", "id_slot", "repeat_penalty", "verbose", "response_fields",
	"thinking_budget_tokens",
}

// translate returns r's options as the engine is to get them. It does not change r.
func (s *Server) translate(model backend.Description, r backend.Request, rejected backend.Rejected) backend.Options {
	r.Options = r.Options.With(nil)
	if s.dialect.Options != nil {
		s.dialect.Options(model, r.Options)
	}
	for _, name := range llamaOptions {
		delete(r.Options, name)
	}
	if !s.dialect.TemplateArguments {
		delete(r.Options, "chat_template_kwargs")
	}
	if rejected.HasLimitOf(r) {
		delete(r.Options, backend.MaxTokens)
		delete(r.Options, backend.MaxCompletionTokens)
	}
	if rejected[backend.MaxTokens] {
		r.Options.Rename(backend.MaxTokens, backend.MaxCompletionTokens)
	}
	rejected.RemoveFrom(r.Options, requiredOptions(r))
	if rejected[reasoningWithTools] && r.Tools != nil && !choseEffort(r) {
		r.Options["reasoning_effort"] = "none"
	}
	return r.Options
}

// requiredOptions returns the options that are sent even if the model rejects them, so that the proxy client who set
// them sees the error. An effort of "none" is not among them: a model that never thinks rejects it, and yet obeys it.
func requiredOptions(r backend.Request) []string {
	return slices.DeleteFunc(slices.Clone(r.ClientOptions), func(name string) bool {
		return name == "reasoning_effort" && r.Options[name] == "none"
	})
}

// choseEffort reports whether a proxy client has asked the model to reason.
func choseEffort(r backend.Request) bool {
	return slices.Contains(requiredOptions(r), "reasoning_effort")
}

// Adapt implements backend.Backend.
func (s *Server) Adapt(x *backend.Exchange, err *backend.APIError) bool {
	return err.MayNameField() && s.rejections.Learn(x, err.Suspects(x.Request, requiredOptions(x.Request)))
}

// Ignored implements backend.Backend.
func (s *Server) Ignored(model backend.Description, r backend.Request) []string {
	return slices.Concat(s.dropped(model, r), r.HostedOptions(), r.HostedMembers())
}

// dropped names the options of r that are not sent.
func (s *Server) dropped(model backend.Description, r backend.Request) []string {
	sent := s.translate(model, r, s.rejections.Of(r.Model))
	var names []string
	for name := range r.Options {
		mayBeRenamed := name == backend.MaxTokens || name == backend.MaxCompletionTokens
		if sent[name] == nil && !mayBeRenamed {
			names = append(names, name)
		}
	}
	return r.Requested(names...)
}
