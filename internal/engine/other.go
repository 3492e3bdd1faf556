package engine

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// This file has what all engines other than llama-server share. vLLM and hosted services need no more.

const (
	// otherSlots is how many requests are sent at once. Each of these engines has a queue of its own.
	otherSlots = 8
	// localLife is how long a description holds for an engine that may load another model at any time.
	localLife = 5 * time.Second
	// hostedLife is how long it holds for a service, where asking counts against a rate limit.
	hostedLife = 10 * time.Minute
)

// newOther describes a model by its entry in the list. It is taken to do everything, so that the engine can refuse.
func newOther(model offer) description {
	d := description{name: model.name, estimated: true, unlisted: !model.listed(), at: time.Now()}
	d.props.Slots = otherSlots
	d.props.Settings.Window = listedWindow(model.entry)
	d.props.Caps.Tools = true
	d.props.Modalities.Vision = true
	return d
}

// listedWindow returns the window in an entry of a list of models, or 0.
func listedWindow(entry gjson.Result) int {
	return int(cmp.Or(
		entry.Get("max_model_len").Int(),  // vLLM
		entry.Get("context_length").Int(), // OpenRouter and llama-swap
		entry.Get("context_window").Int(), // Groq
	))
}

// withWindow applies the window that the user gave, and fails if there is none to be had.
func (s *site) withWindow(d description, all catalog) (description, error) {
	told, given := d.props.Settings.Window, s.client.Window
	switch {
	case told > 0 && given > 0:
		d.props.Settings.Window = min(told, given)
	case given > 0:
		d.props.Settings.Window = given
	case told > 0:
	case d.unlisted:
		return description{}, chat.Errorf(chat.CodeNotReady,
			"%s Change --model, or if it serves that model without listing it, give its window with --window.",
			lacks(d.name, all.names()))
	case all.maker == Hosted:
		return description{}, chat.Errorf(chat.CodeNotReady,
			"The engine is %s, and does not say how large the window of %s is. Give it with --window.", all.maker, d.name)
	default:
		return description{}, chat.Errorf(chat.CodeNotReady,
			"The engine is %s, and does not say how large the window of %s is. "+
				"Give it with --window, or load the model first.", all.maker, d.name)
	}
	return d, nil
}

// fresh returns the description that was last made for a name, if it still holds.
func (s *site) fresh(ctx context.Context, wanted string) (description, bool) {
	life := localLife
	if s.paid() {
		life = hostedLife
	}
	d, found := s.others.Get(wanted)
	return d, found && (!s.canAsk(ctx) || !d.provisional && time.Since(d.at) < life)
}

// other returns what is known of a model, and whether something other than llama-server runs it.
func (s *site) other(name string) (description, bool) {
	d, found := s.others.Get(name)
	switch s.knownMaker() {
	case "", LlamaServer:
		return description{}, false
	case LlamaSwap:
		return d, found
	default:
		return d, true
	}
}

// The tokens that a template which cannot be probed is taken to add: as many as the wordier ones do.
const (
	otherPerMessage     = 6
	otherPerCall        = 16
	otherPerObservation = 12
)

// otherTemplate is what a template that cannot be probed is taken to do: all that any is strict about.
func otherTemplate(d description, maker Maker) chat.Template {
	controls := []string{
		"<s>", "</s>", "<bos>", "<eos>", "<start_of_turn>", "<end_of_turn>", "[INST]", "[/INST]",
		"<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>",
	}
	slices.Sort(controls)
	return chat.Template{
		Tools:          d.props.Caps.Tools,
		LiveReasoning:  maker.paid() || maker == Ollama,
		OldReasoning:   maker.paid(),
		Structured:     d.structured,
		ParallelCalls:  true,
		PerMessage:     otherPerMessage,
		PerCall:        otherPerCall,
		PerObservation: otherPerObservation,
		Controls:       controls,
	}
}

// translate returns a request without what only llama-server takes, since a strict service refuses what it does not
// know. It leaves r untouched.
func (s *site) translate(d description, r Request) Request {
	maker := s.knownMaker()
	r.Options = r.Options.With(nil)
	if maker == Ollama {
		d.addOllamaOptions(r.Options)
	}
	for _, name := range unknownOptions(maker) {
		delete(r.Options, name)
	}
	refused := s.refusedBy(r.Model)
	if refused.has(oldLimit) {
		r.Options.rename(oldLimit, newLimit)
	}
	refused.removeFrom(r.Options, r.insisted())
	return r
}

// unknownOptions returns the options of llama-server that another engine does not take.
func unknownOptions(maker Maker) []string {
	unknown := []string{
		"return_progress", "n_cache_reuse", "id_slot", "repeat_penalty", "verbose", "response_fields",
		"thinking_budget_tokens",
	}
	if maker != VLLM {
		unknown = append(unknown, "chat_template_kwargs")
	}
	if maker == Hosted {
		unknown = append(unknown, "top_k", "min_p")
	}
	return unknown
}
