package planner

import (
	"precis/internal/chat"
	"precis/internal/compact/window"
)

// cache models an engine's prompt cache (its KV cache), and so says what an edit costs.
type cache interface {
	// reread returns the tokens that the engine must read again because of a change.
	reread(c change) int
	// evicting reports whether the next request will push out something that a compaction could have reused.
	evicting() bool
}

// change is an edit as a cache sees it. Its sizes are in the engine's count.
type change struct {
	at     place
	index  int // of the first item that changes, if it is in the tail
	before int // the start of the prompt that stays as it is, with the fixed part
	after  int // the rest of the edited prompt, without what the engine has yet to read in any case

	deletion bool // it only takes tokens out, and adds some at the end
	appended int  // those that it adds there
}

// place is the part of a prompt in which an edit starts.
type place int

const (
	atSummary    place = iota // a summary replaces all that follows the preamble
	atJournalEnd              // a fold adds lines to the journal
	inTail                    // a mask
)

// cacheOf returns the model of the cache that serves v. The function counted scales an estimate to the engine's count.
func cacheOf(v *window.View, counted func(window.Estimate) int) cache {
	var c cache
	switch {
	case v.AddsToolsWithNextEdit(), v.Model.Rollback == chat.ToStart:
		c = noCache{}
	case v.Model.Template.Structured:
		c = blockCache{v, counted}
	case v.Model.Rollback == chat.ToCheckpoint:
		c = checkpointCache{v, counted, checkpointsAfter(v.Path)}
	default:
		c = prefixCache{}
	}
	if v.Shifts() {
		return shiftedCache{c}
	}
	return c
}

// prefixCache reuses the longest common prefix, and reads all from the first changed token. Most engines have one.
type prefixCache struct{}

func (prefixCache) reread(c change) int { return c.after }
func (prefixCache) evicting() bool      { return false }

// noCache reads the whole prompt after any edit.
type noCache struct{}

func (noCache) reread(c change) int { return c.before + c.after }
func (noCache) evicting() bool      { return false }

// shiftedCache closes the gap that a deletion leaves, as llama-server does with --cache-reuse. Any other change costs
// what it does in the cache underneath.
type shiftedCache struct{ cache }

func (s shiftedCache) reread(c change) int {
	if c.deletion {
		return c.appended
	}
	return s.cache.reread(c)
}

// blockCache is reused only up to a block that was marked, as Anthropic's is. A mark stands where the next compaction
// will start (see View.StableMessages), so a mask costs all that lies between that and itself.
type blockCache struct {
	view    *window.View
	counted func(window.Estimate) int
}

func (b blockCache) reread(c change) int {
	if c.at != inTail {
		return c.after
	}
	items := b.view.Items[:c.index]
	if b.view.Compaction == nil { // the mark follows the first message
		return c.after + b.counted(window.Sum(items[min(len(items), 1):]))
	}
	return c.after + b.counted(b.view.LedgerSize()+window.Sum(items))
}

func (blockCache) evicting() bool { return false }
