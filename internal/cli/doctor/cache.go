package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
)

const (
	// wellReused is the share of a prompt that a working cache reaches. Without a shift, an edit keeps about half.
	wellReused = 0.8
	// shiftedRun is the fewest tokens in a stretch of cache that the engine is asked to shift, as with --cache-shift.
	shiftedRun = 12
	// A prompt has three parts, each of partWords, or of a partsInWindow-th of a small window.
	partWords, partsInWindow = 100, 16
)

// cache sends one prompt, the same with more, and the same with its middle taken out.
func cache(ctx context.Context, client *engine.Client, model chat.Model) Finding {
	const check = "cache"
	words := min(model.Window/partsInWindow, partWords)
	start := rand.Text() + " " + strings.Repeat("one ", words) // which no earlier run has left in the cache
	middle := strings.Repeat("two ", words)
	end := strings.Repeat("six ", words)

	t := &trial{client: client, model: model.Name}
	t.reused(ctx, start+middle+end, false)
	extended := t.reused(ctx, start+middle+end+"end", false)
	shifted := t.reused(ctx, start+end+"end", true)
	switch {
	case t.err != nil:
		return found(Fail, check, "the engine did not answer a short prompt: %v", t.err)
	case extended < wellReused:
		return found(Warn, check, "only %.0f%% of a prompt that the engine had just read was reused, "+
			"so every step will be slow; leave out --no-cache-prompt, "+
			"and add --swa-full for a model with sliding-window layers", 100*extended)
	case shifted < wellReused:
		return found(OK, check, "prompts are reused; this model's cache cannot shift, so --cache-shift gains nothing")
	default:
		return found(OK, check, "prompts are reused, and --cache-shift would work")
	}
}

// trial sends prompts as one conversation. After an error it sends no more.
type trial struct {
	client *engine.Client
	model  string
	err    error
}

// reused has the engine read a prompt, and returns the share of it that was cached.
func (t *trial) reused(ctx context.Context, text string, edited bool) float64 {
	if t.err != nil {
		return 0
	}
	request := engine.Request{
		Model:    t.model,
		Messages: []chat.Message{{Role: chat.User, Text: text}},
		Options:  engine.Options{"max_tokens": 1, "n_cache_reuse": shiftedRun},
	}
	reply, err := t.client.Complete(ctx, engine.Call{Request: request, Owner: "doctor", Edited: edited})
	switch {
	case err != nil:
		t.err = err
		return 0
	case reply.Usage == nil:
		t.err = errors.New("its reply has no count of tokens")
		return 0
	default:
		return float64(reply.Usage.Cached) / float64(max(reply.Usage.Prompt, 1))
	}
}
