package engine

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// What Ollama samples with if a model does not say (DefaultOptions in its api/types.go).
const (
	ollamaTemperature = 0.8
	ollamaTopP        = 0.9
)

// addOllama adds what Ollama has loaded, if the engine is Ollama.
// Its /api/version would not tell, since other servers have one too.
func (s *site) addOllama(ctx context.Context, all *catalog) {
	running := s.ollamaRunning(ctx)
	if !running.IsArray() {
		return
	}
	all.maker = Ollama
	for i := range all.models {
		all.models[i].loaded = member(running, "name", all.models[i].name).Exists()
	}
}

func (s *site) ollamaRunning(ctx context.Context) gjson.Result {
	return s.peek(ctx, "/api/ps", nil).Get("models")
}

func (s *site) ollamaShow(ctx context.Context, name string) gjson.Result {
	return s.peek(ctx, "/api/show", encode(Options{"model": name}))
}

// sameOllamaName reports whether Ollama takes what was typed for a listed name.
func sameOllamaName(listed, typed string) bool {
	return strings.EqualFold(listed, typed) || strings.EqualFold(listed, typed+":latest")
}

// ollamaChats reports whether a model can chat, which Ollama says only for one model at a time.
func (s *site) ollamaChats(ctx context.Context, model offer) bool {
	can := s.ollamaShow(ctx, model.name).Get("capabilities")
	if !can.IsArray() {
		return !model.embeds
	}
	return slices.Contains(texts(can), "completion")
}

// describeOllama describes one model of Ollama, which loads it.
func (s *site) describeOllama(ctx context.Context, model offer) description {
	d := newOther(model)
	d.props.Settings.Window = s.ollamaWindow(ctx, model.name)
	if d.props.Settings.Window == 0 {
		s.peek(ctx, "/api/generate", encode(Options{"model": model.name})) // without a prompt, it only loads the model
		d.props.Settings.Window = s.ollamaWindow(ctx, model.name)
	}
	shown := s.ollamaShow(ctx, model.name)
	can := texts(shown.Get("capabilities"))
	d.props.Caps.Tools = slices.Contains(can, "tools")
	d.props.Modalities.Vision = slices.Contains(can, "vision")
	d.thinks = slices.Contains(can, "thinking")
	d.props.Settings.Params = ollamaSampling(shown.Get("parameters").Str)
	return d
}

// ollamaWindow returns the window with which a model is loaded, or 0. It is far less than the model claims.
func (s *site) ollamaWindow(ctx context.Context, name string) int {
	return int(member(s.ollamaRunning(ctx), "name", name).Get("context_length").Int())
}

// ollamaSampling reads a model's parameters, which come as lines such as "temperature   0.6".
func ollamaSampling(parameters string) map[string]any {
	sampling := map[string]any{"temperature": ollamaTemperature, "top_p": ollamaTopP}
	for line := range strings.Lines(parameters) {
		name, text, _ := strings.Cut(line, " ")
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err == nil && slices.Contains(chat.Samplers, name) {
			sampling[name] = value
		}
	}
	return sampling
}

// addOllamaOptions says to Ollama what llama-server would take for granted, or be told in another way.
func (d description) addOllamaOptions(options Options) {
	// Its OpenAI route sets these two to 1 if they are left out, in place of the model's own values.
	for _, name := range []string{"temperature", "top_p"} {
		own, known := d.props.Settings.Params[name]
		if known && options[name] == nil {
			options[name] = own
		}
	}
	options.rename(newLimit, oldLimit)
	if !d.thinks {
		delete(options, "reasoning_effort") // it would refuse the request
	}
	if gjson.GetBytes(encode(options["chat_template_kwargs"]), "enable_thinking").Type == gjson.False {
		options["reasoning_effort"] = "none"
	}
}
