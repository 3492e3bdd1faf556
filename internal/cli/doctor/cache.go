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
	// goodHitRate is the share of a prompt that a working cache reaches. Without a shift, an edit keeps about half.
	goodHitRate = 0.8
	// minShiftChunk is n_cache_reuse, as --cache-shift sets it.
	minShiftChunk = 12
	// A prompt has three parts, each of partWords, or of the window divided by partsInWindow if that is less.
	partWords, partsInWindow = 100, 16
)

// cache checks the prompt cache. It sends a prompt, extends it, and then takes its middle out.
func cache(ctx context.Context, client *engine.Client, model chat.Model) Finding {
	const check = "cache"
	words := min(model.Window/partsInWindow, partWords)
	start := rand.Text() + " " + strings.Repeat("one ", words) // so that no earlier run has cached it
	middle := strings.Repeat("two ", words)
	end := strings.Repeat("six ", words)

	probe := &cacheProbe{client: client, model: model.Name}
	probe.hitRate(ctx, start+middle+end, false)
	extended := probe.hitRate(ctx, start+middle+end+"end", false)
	shifted := probe.hitRate(ctx, start+end+"end", true)
	switch {
	case probe.err != nil:
		return found(Fail, check, "the engine did not answer a short prompt: %v", probe.err)
	case extended < goodHitRate:
		return found(Warn, check, "only %.0f%% of a prompt that the engine had just read was reused, "+
			"so every step will be slow; leave out --no-cache-prompt, "+
			"and add --swa-full for a model with sliding-window layers", 100*extended)
	case shifted < goodHitRate:
		return found(OK, check, "prompts are reused; this model's cache cannot shift, so --cache-shift gains nothing")
	default:
		return found(OK, check, "prompts are reused, and --cache-shift would work")
	}
}

// cacheProbe sends prompts as one conversation. After an error it sends no more.
type cacheProbe struct {
	client *engine.Client
	model  string
	err    error
}

// hitRate has the engine read a prompt, and returns the share of it that was cached.
func (p *cacheProbe) hitRate(ctx context.Context, text string, edited bool) float64 {
	if p.err != nil {
		return 0
	}
	request := engine.Request{
		Model:    p.model,
		Messages: []chat.Message{{Role: chat.User, Text: text}},
		Options:  engine.Options{"max_tokens": 1, "n_cache_reuse": minShiftChunk},
	}
	reply, err := p.client.Complete(ctx, engine.Call{Request: request, Owner: "doctor", Edited: edited})
	switch {
	case err != nil:
		p.err = err
		return 0
	case reply.Usage == nil:
		p.err = errors.New("its reply has no count of tokens")
		return 0
	default:
		return float64(reply.Usage.Cached) / float64(max(reply.Usage.Prompt, 1))
	}
}
