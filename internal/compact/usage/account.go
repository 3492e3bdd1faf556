// Package usage adds up what a conversation cost the engine, and what it would have cost with nothing taken out.
package usage

import (
	"slices"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
)

// Step is what one request for a reply cost, in tokens.
type Step struct {
	Context   int // in its prompt
	Computed  int // that the engine read for it, with those of any summary since the step before
	Whole     int // that its prompt would have had with nothing taken out or recalled, about
	Reply     int
	Abandoned int // of the step before's Whole, those that are not on this step's branch

	Stores, StoresLong bool // a service billed it for writing to the cache; for an hour
	CacheExpired       bool // that service had forgotten the step before
	LooksUp            bool // its reply only asked for something out of view
}

// Account is what a conversation cost the engine.
type Account struct {
	Window    int
	Steps     []Step
	Summaries int
	Written   int        // tokens in the summaries
	Billed    chat.Usage // of all requests together
	Charged   chat.Usage // of those that were not free
	Unpriced  chat.Usage // of those among them that have no cost on record
	Ahead     int        // tokens read for summaries that no step has followed yet
}

// AccountOf returns the engine's own figures for the requests that were made on path.
func AccountOf(path []chat.Entry, windowSize int) Account {
	k := tally{Account: Account{Window: windowSize}, branch: branchAt(nil)}
	for i := range path {
		e := &path[i]
		k.charge(e)
		if e.Kind == chat.KindUndo || e.Kind == chat.KindRestore || e.Kind == chat.KindPin {
			k.branch = branchAt(path[:i+1])
		} else {
			k.add(e)
		}
	}
	return k.Account
}

// WithBranches returns the account of the whole log, given that of a path. It has each request once, in the order in
// which they were made, and holds each against its own branch.
func (a Account) WithBranches(log, path []chat.Entry) Account {
	if len(log) == len(path) || a.Window == 0 { // without a window, no page shows it
		return a
	}
	k := tally{Account: Account{Window: a.Window}, branch: branchAt(nil)}
	wholes := map[int]int{} // of the steps, by their replies
	for i := range log {
		e := &log[i]
		if e.Parent != e.Seq-1 {
			k.switchTo(chat.Path(log, e.Parent), wholes)
		}
		if k.charge(e) {
			wholes[e.Seq] = k.Floor()
		}
		if e.OnlyAdds() {
			k.add(e)
		} else {
			k.branch = branchAt(chat.Path(log, e.Seq))
		}
	}
	return k.Account
}

// tally builds an account, entry by entry.
type tally struct {
	Account
	*branch
	lastStep  time.Time
	abandoned int // for the next step
}

// switchTo goes on from the end of another path.
func (k *tally) switchTo(path []chat.Entry, wholes map[int]int) {
	k.branch = branchAt(path)
	k.abandoned = k.Floor()
	for _, e := range slices.Backward(path) {
		if whole, isStep := wholes[e.Seq]; isStep {
			k.abandoned -= whole
			return
		}
	}
}

// charge enters the request that e records, if any, and reports whether that is a step. What was undone was still paid
// for, and what is repeated from another branch was paid for there.
func (k *tally) charge(e *chat.Entry) (isStep bool) {
	switch {
	case e.Origin != 0:
	case e.Compaction != nil:
		k.chargeSummary(e.Compaction)
	case e.Kind == chat.KindMessage && e.Message.Usage != nil:
		k.chargeStep(e)
		return true
	default:
		k.bill(e.Usage)
	}
	return false
}

// bill enters the usage of one request, which may be nil.
func (k *tally) bill(usage *chat.Usage) {
	k.Billed.Add(usage)
	if usage == nil || usage.Free {
		return
	}
	k.Charged.Add(usage)
	if usage.Cost == 0 {
		k.Unpriced.Add(usage)
	}
}

func (k *tally) chargeSummary(c *chat.Compaction) {
	if c.Journal != nil || c.Edited {
		return
	}
	var usage chat.Usage
	usage.Add(c.Usage)
	k.bill(&usage)
	k.Ahead += usage.Prompt - usage.Cached
	k.Summaries++
	k.Written += usage.Reply
}

func (k *tally) chargeStep(e *chat.Entry) {
	const recallTool = "recall"
	usage, calls := e.Message.Usage, e.Message.Calls
	life := chat.ShortCacheLife
	if usage.StoredLong > 0 {
		life = chat.LongCacheLife
	}
	k.bill(usage)
	k.Steps = append(k.Steps, Step{
		Context:      usage.Prompt,
		Computed:     usage.Prompt - usage.Cached + k.Ahead,
		Whole:        usage.Prompt + k.saved(),
		Abandoned:    k.abandoned,
		Reply:        usage.Reply,
		Stores:       usage.Stored > 0,
		StoresLong:   usage.StoredLong > 0,
		CacheExpired: usage.Stored > 0 && e.At.Sub(k.lastStep) > life,
		LooksUp:      k.savings.Tokens > 0 && len(calls) == 1 && calls[0].Name == recallTool,
	})
	k.Ahead = 0
	k.abandoned = 0
	k.lastStep = e.At
}

// Total adds the steps up.
func (a *Account) Total() (total Step) {
	total.Computed = a.Ahead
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
			saved += window.Share(a.Window, slidingPercent) - step.Computed
		}
	}
	summarising := int(float64(a.Written) * planner.ReplyCost(speed))
	return max(saved-summarising-a.Ahead, 0)
}
