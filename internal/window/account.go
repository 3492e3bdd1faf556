package window

import (
	"time"

	"precis/internal/chat"
)

// Step is what one request for a reply cost, in tokens.
type Step struct {
	Context  int // in its prompt
	Computed int // that the engine read for it, with those of any summary since the step before
	Whole    int // that its prompt would have had with nothing taken out
	Reply    int

	Stores, StoresLong bool // a service billed it for writing to the cache; for an hour
	Lapsed             bool // that service had forgotten the step before
	LooksUp            bool // its reply only asked for something out of view
}

// Account is what a conversation cost the engine.
type Account struct {
	Window    int
	Steps     []Step
	Summaries int
	Written   int        // tokens in the summaries
	Billed    chat.Usage // of all requests together
	Elsewhere chat.Usage // of those on other branches, which the client alone would have made too
}

// AccountOf returns the engine's own figures for the replies on path.
func AccountOf(path []chat.Entry, window int) Account {
	k := keeper{Account: Account{Window: window}}
	undone := chat.Undone(path)
	for i := range path {
		e := &path[i]
		k.Billed.Add(usageOf(e)) // what was undone was still paid for
		switch {
		case undone[e.Seq]:
		case e.Compaction != nil:
			k.addCompaction(e.Compaction)
		case e.Mask != nil:
			k.freed += e.Mask.Before - e.Mask.After
		case e.Kind == chat.KindMessage && e.Message.Usage != nil:
			k.addStep(e)
		}
	}
	return k.Account
}

// WithBranches returns the account of a path with what the rest of its log was billed.
func (a Account) WithBranches(log, path []chat.Entry) Account {
	counted := map[int]bool{}
	for i := range path {
		counted[path[i].Seq] = true
		counted[path[i].Origin] = true
	}
	for i := range log {
		if e := &log[i]; !counted[e.Seq] && e.Origin == 0 {
			a.Elsewhere.Add(usageOf(e))
		}
	}
	return a
}

func usageOf(e *chat.Entry) *chat.Usage {
	switch {
	case e.Compaction != nil:
		return e.Compaction.Usage
	case e.Kind == chat.KindMessage:
		return e.Message.Usage
	}
	return e.Usage
}

// keeper draws an account up, entry by entry.
type keeper struct {
	Account
	freed        int // by all edits so far
	forSummaries int // read since the last step
	lastStep     time.Time
}

func (k *keeper) addCompaction(c *chat.Compaction) {
	k.freed += c.Before - c.After
	if c.Journal != nil {
		return
	}
	var usage chat.Usage
	usage.Add(c.Usage)
	k.forSummaries += usage.Prompt - usage.Cached
	k.Summaries++
	k.Written += usage.Reply
}

func (k *keeper) addStep(e *chat.Entry) {
	const recallTool = "recall"
	usage, calls := e.Message.Usage, e.Message.Calls
	life := chat.ShortCacheLife
	if usage.StoredLong > 0 {
		life = chat.LongCacheLife
	}
	k.Steps = append(k.Steps, Step{
		Context:    usage.Prompt,
		Computed:   usage.Prompt - usage.Cached + k.forSummaries,
		Whole:      usage.Prompt + k.freed,
		Reply:      usage.Reply,
		Stores:     usage.Stored > 0,
		StoresLong: usage.StoredLong > 0,
		Lapsed:     usage.Stored > 0 && e.At.Sub(k.lastStep) > life,
		LooksUp:    k.freed > 0 && len(calls) == 1 && calls[0].Name == recallTool,
	})
	k.forSummaries = 0
	k.lastStep = e.At
}

// Total adds the steps up.
func (a *Account) Total() (total Step) {
	for _, step := range a.Steps {
		total.Context += step.Context
		total.Computed += step.Computed
		total.Whole += step.Whole
	}
	return total
}

// Floor returns the tokens of the whole history: what an engine with an endless window would have read.
func (a *Account) Floor() int {
	if len(a.Steps) == 0 {
		return 0
	}
	return a.Steps[len(a.Steps)-1].Whole
}

// Saved returns the engine's time saved, in prompt tokens, against dropping the oldest messages at each step.
// Once the history is past the window, that changes the start of every prompt, so all of it is read again.
// The time that summaries took is taken off.
func (a *Account) Saved(speed chat.Speed) int {
	const slidingPercent = 75 // such a client keeps the rest of the window for the reply
	saved := 0
	for _, step := range a.Steps {
		if step.Whole > a.Window {
			saved += share(a.Window, slidingPercent) - step.Computed
		}
	}
	summarising := int(float64(a.Written) * ReplyCost(speed))
	return max(saved-summarising, 0)
}
