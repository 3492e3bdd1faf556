package backend

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"precis/internal/chat"
)

// Description is what a backend knows about a model. engine.Client adds the prices and what it has measured.
type Description struct {
	chat.Model
	Slots   int       // how many calls may run at once
	Expires time.Time // until then, the engine need not be asked again

	Unlisted  bool  // the user named it, and the engine may not have it
	CanThink  bool  // the engine says that it is a reasoning model
	MaxOutput int64 // the longest reply, in tokens; 0 if the engine does not tell
}

// ModelID returns an ID that changes whenever a model's weights or template do.
func ModelID(name, path, template, eos string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", name, path, template, eos))
	return hex.EncodeToString(sum[:8])
}

const (
	// assumedSlots is how many calls are sent at once to an engine that has a queue of its own.
	assumedSlots = 8
	// localTTL is how long a description holds for a local engine, which may load another model at any time.
	localTTL = 5 * time.Second
	// paidTTL is how long it holds for a service, where asking counts against a rate limit.
	paidTTL = 10 * time.Minute
)

// The tokens that a template which cannot be probed is assumed to add: as many as the wordier ones do.
const (
	assumedPerMessage     = 6
	assumedPerCall        = 16
	assumedPerObservation = 12
)

// assumedControls are the control tokens of common templates.
var assumedControls = slices.Sorted(slices.Values([]string{
	"<s>", "</s>", "<bos>", "<eos>", "<start_of_turn>", "<end_of_turn>", "[INST]", "[/INST]",
	"<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>",
}))

// Assume returns the description of a model whose template and tokenizer cannot be seen, for a backend to refine.
// The model is assumed to have every ability, so that it is the engine that rejects what the model cannot do.
func (b *Base) Assume(model Listing) Description {
	paid := b.conn.Paid
	ttl := localTTL
	if paid {
		ttl = paidTTL
	}
	return Description{
		Model: chat.Model{
			ID:        ModelID(model.Name, "", "", ""),
			Name:      model.Name,
			Window:    model.Window(),
			Sampling:  map[string]float64{},
			Estimated: true,
			Paid:      paid,
			Vision:    true,
			Template: chat.Template{
				Tools:          true,
				ParallelCalls:  true,
				LiveReasoning:  paid,
				OldReasoning:   paid,
				PerMessage:     assumedPerMessage,
				PerCall:        assumedPerCall,
				PerObservation: assumedPerObservation,
				Controls:       assumedControls,
			},
		},
		Slots:    assumedSlots,
		Expires:  time.Now().Add(ttl),
		Unlisted: !model.Listed(),
	}
}

// WithWindow applies --window, which can supply a missing window or lower a known one. It fails if there is neither.
func (b *Base) WithWindow(d Description, all Catalog) (Description, error) {
	const unknown = "The engine is %s, and does not say how large the window of %s is. Give it with --window"
	if given := b.conn.Window(d.Name); given > 0 && (d.Window <= 0 || given < d.Window) {
		d.Window = given
	}
	switch {
	case d.Window > 0:
		return d, nil
	case d.Unlisted:
		return Description{}, chat.Errorf(chat.CodeNotReady,
			"%s Change --model, or if it serves that model without listing it, give its window with --window.",
			all.Lacks(d.Name))
	case d.Paid:
		return Description{}, chat.Errorf(chat.CodeNotReady, unknown+".", b.traits.Provider, d.Name)
	}
	return Description{}, chat.Errorf(chat.CodeNotReady, unknown+", or load the model first.", b.traits.Provider, d.Name)
}
