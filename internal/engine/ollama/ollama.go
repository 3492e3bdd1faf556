// Package ollama is the backend for Ollama. Replies come from its OpenAI-compatible route, and the facts about models
// from its own API.
package ollama

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	"precis/internal/engine/openai"
)

// defaultSampling is what Ollama uses if a model does not say (DefaultOptions in its api/types.go).
var defaultSampling = map[string]float64{"temperature": 0.8, "top_p": 0.9}

// supportedOptions are all that Ollama reads (ChatCompletionRequest in its openai/openai.go), or that are translated.
var supportedOptions = []string{
	"frequency_penalty", "logprobs", backend.MaxTokens, backend.MaxCompletionTokens, "presence_penalty", "reasoning",
	"reasoning_effort", "response_format", "seed", "stop", "stream", "temperature", "top_logprobs", "top_p",
}

// Server is the backend for Ollama.
type Server struct{ *openai.Server }

// New returns the backend.
func New(config backend.Config) Server {
	traits := backend.Traits{Provider: "Ollama", LoadsModels: true, Daemon: true}
	dialect := openai.Dialect{Options: translateOptions, Messages: openai.AddLiveReasoning}
	return Server{openai.New(traits, &backend.Conn{Config: config}, dialect)}
}

// Detect reports whether the engine is Ollama, and if so adds to the catalog which models are loaded.
// It does not go by /api/version, which other servers have too.
func (s Server) Detect(ctx context.Context, all *backend.Catalog) bool {
	running := s.running(ctx)
	if !running.IsArray() {
		return false
	}
	for i := range all.Models {
		all.Models[i].Loaded = backend.FindObject(running, "name", all.Models[i].Name).Exists()
	}
	all.SameName = sameName
	all.CanChat = s.canChat
	return true
}

func (s Server) running(ctx context.Context) gjson.Result {
	return s.Conn().TryFetch(ctx, "/api/ps", nil).Get("models")
}

// post sends a request that has only a model's name.
func (s Server) post(ctx context.Context, path, model string) gjson.Result {
	return s.Conn().TryFetch(ctx, path, backend.Options{"model": model}.Encode())
}

func sameName(listed, name string) bool {
	return strings.EqualFold(listed, name) || strings.EqualFold(listed, name+":latest")
}

// canChat costs a request, since Ollama gives capabilities only for one model at a time.
func (s Server) canChat(ctx context.Context, model backend.Listing) bool {
	shown := s.post(ctx, "/api/show", model.Name)
	capabilities := shown.Get("capabilities")
	switch {
	case cloudOf(model.Name, shown) != "": // a conversation goes there only if the user names the model
		return false
	case !capabilities.IsArray():
		return !model.Embeds
	}
	return slices.Contains(backend.Strings(capabilities), "completion")
}

// Describe implements backend.Backend. It loads the model, since only then is its real window known.
func (s Server) Describe(ctx context.Context, all backend.Catalog, model backend.Listing) (backend.Description, error) {
	d := s.Assume(model)
	shown := s.post(ctx, "/api/show", model.Name)
	if d.Service = cloudOf(model.Name, shown); d.Service != "" || s.Conn().Host() == cloudHost {
		d.Window = trainedWindow(shown) // it is never loaded here, and gets all of that there
	} else if d.Window = s.loadedWindow(ctx, model.Name); d.Window == 0 {
		s.post(ctx, "/api/generate", model.Name) // without a prompt, it only loads the model
		d.Window = s.loadedWindow(ctx, model.Name)
	}
	capabilities := backend.Strings(shown.Get("capabilities"))
	d.Template.Tools = slices.Contains(capabilities, "tools")
	d.Template.LiveReasoning = true
	d.Vision = slices.Contains(capabilities, "vision")
	d.CanThink = slices.Contains(capabilities, "thinking")
	d.Sampling = parseSampling(shown.Get("parameters").Str)
	return s.WithWindow(d, all)
}

const cloudHost = "ollama.com"

// cloudOf returns the host to which Ollama passes on a model's requests, or "". Newer versions have that host answer
// for such a model, and then only its name tells.
func cloudOf(name string, shown gjson.Result) string {
	if remote, err := url.Parse(shown.Get("remote_host").Str); err == nil && remote.Hostname() != "" {
		return remote.Hostname()
	}
	_, tag, _ := strings.Cut(strings.ToLower(name), ":")
	if tag == "cloud" || strings.HasSuffix(tag, "-cloud") || strings.HasSuffix(tag, ":cloud") {
		return cloudHost
	}
	return ""
}

// trainedWindow returns the largest window that a model allows, or 0. Its key starts with the model's architecture.
func trainedWindow(shown gjson.Result) int {
	return int(shown.Get(`model_info.*\.context_length`).Int())
}

// loadedWindow returns the window with which a model is loaded, or 0. It is usually far less than the model allows.
func (s Server) loadedWindow(ctx context.Context, name string) int {
	return int(backend.FindObject(s.running(ctx), "name", name).Get("context_length").Int())
}

// parseSampling reads a model's parameters, which come as lines such as "temperature   0.6".
func parseSampling(parameters string) map[string]float64 {
	sampling := maps.Clone(defaultSampling)
	for line := range strings.Lines(parameters) {
		name, text, _ := strings.Cut(line, " ")
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err == nil && value >= 0 && slices.Contains(chat.Samplers, name) {
			sampling[name] = value
		}
	}
	return sampling
}

// Ignored implements backend.Backend.
func (s Server) Ignored(model backend.Description, r backend.Request) []string {
	names := s.Server.Ignored(model, r)
	for name := range r.Options {
		if !slices.Contains(supportedOptions, name) {
			names = append(names, r.Requested(name)...)
		}
	}
	return names
}

func translateOptions(model backend.Description, options backend.Options) {
	// If these two are left out, the OpenAI-compatible route sets them to 1 rather than to the model's own values.
	for _, name := range []string{"temperature", "top_p"} {
		if own, known := model.Sampling[name]; known && options[name] == nil {
			options[name] = own
		}
	}
	options.Rename(backend.MaxCompletionTokens, backend.MaxTokens)
	if !model.CanThink {
		delete(options, "reasoning_effort") // Ollama would reject the request
	}
	if options.Get("chat_template_kwargs").Get("enable_thinking").Type == gjson.False {
		options["reasoning_effort"] = "none"
	}
}
