// Package ladder is the one loop that makes room: clip what has just arrived, then plan, edit and count again until
// the plan changes nothing. It does no I/O. Whoever runs it hands it the ways to count, to summarise and to store,
// so the server, the browser's preview, the benchmarks and the library all come to the same edits.
package ladder

import (
	"context"
	"fmt"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/reduce"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// maxEdits bounds the edits made for one prompt. A normal run needs at most six.
const maxEdits = 12

// Ladder makes room in one branch of one conversation. Count and Summarise must be set.
type Ladder struct {
	// Fixed is the tokens of the system prompt and the tools.
	Fixed int
	// Count returns the size of a view's prompt.
	Count func(context.Context, *window.View) (window.Load, error)
	// Summarise writes the summary of a planned compaction. An error gives the edit up; see Summary for a failure.
	Summarise func(context.Context, Task) (Summary, error)
	// Carry gives an edit what code carries over it. Nil means this package's Carry.
	Carry func(*window.View, *chat.Entry, *planner.Plan)
	// Recall returns the passages out of view that the newest message touches on. Only Prepare uses it.
	Recall func(context.Context, *window.View) []chat.Passage
	// Offer returns the deferred tools that the next reply needs and the view lacks, or nil. Only Prepare uses it.
	Offer func(context.Context, *window.View) *chat.Offer
	// Store appends an entry to the log, and returns the branch. Nil leaves the entry in the resulting view alone.
	Store func(context.Context, chat.Entry) ([]chat.Entry, error)
	// Decided, if set, is told of every decision once it has been carried out.
	Decided func(Decision)

	// RejectedAt is the size of the prompt whose summary was lately paid for and freed too little, or 0.
	// It is all that the ladder remembers; keep it from one run to the next.
	RejectedAt int
}

// Prompt is a view with its count.
type Prompt struct {
	View *window.View
	Load window.Load
}

// Fits reports whether the prompt leaves room for a reply.
func (p Prompt) Fits() bool { return p.Load.Used <= p.View.Limit(p.Load.Fixed()) }

// AuditsInParts reports whether audit mode has the conversation read in parts, because the prompt cannot hold it all.
func (p Prompt) AuditsInParts() bool {
	hasHistory := p.View.Compaction != nil || p.View.FirstUnanswered > 0
	return p.View.Policy.Audit && hasHistory && (p.View.Compaction != nil || !p.Fits())
}

// canBeSent reports whether the prompt needs no edit in order to be sent.
func (p Prompt) canBeSent(moment planner.Moment) bool { return moment != planner.Rescue && p.Fits() }

// Decision is one rung: a plan, and what came of it.
type Decision struct {
	Moment        planner.Moment
	Plan          planner.Plan // if it changes nothing, its Reason says why
	Before, After Prompt
	Arrival       bool  // it clips what has just arrived, before anything is counted, so the prompts are unset
	Rejected      bool  // a summary was written and freed too little, so the plan was dropped
	Err           error // why the plan was given up
}

// Descend goes down the ladder as far as the moment needs, and returns the prompt that results.
// Every edit is stored before it returns; one that is given up leaves no trace.
func (l *Ladder) Descend(ctx context.Context, view *window.View, moment planner.Moment) (Prompt, error) {
	view, err := l.clipArrivals(ctx, view, moment)
	if err != nil {
		return Prompt{}, err
	}
	prompt, err := l.count(ctx, view)
	if err != nil {
		return Prompt{}, err
	}
	return l.descendFrom(ctx, prompt, moment)
}

// Rescue shrinks a view that the engine has refused, saying that it had so many tokens, or 0 if it did not say.
func (l *Ladder) Rescue(ctx context.Context, view *window.View, tokens int) (Prompt, error) {
	prompt, err := l.count(ctx, view)
	if err != nil {
		return Prompt{}, err
	}
	prompt.Load.Used = max(prompt.Load.Used, tokens)
	return l.descendFrom(ctx, prompt, planner.Rescue)
}

func (l *Ladder) clipArrivals(ctx context.Context, view *window.View, moment planner.Moment) (*window.View, error) {
	plan := planner.Plan{Clips: reduce.Arrivals(view, l.Fixed)}
	if !plan.Changes() {
		return view, nil
	}
	entry := plan.Entry()
	entry.ForWindow = view.Model.Window
	view, err := l.append(ctx, view, entry)
	if err == nil {
		l.report(Decision{Moment: moment, Plan: plan, Arrival: true})
	}
	return view, err
}

func (l *Ladder) descendFrom(ctx context.Context, prompt Prompt, moment planner.Moment) (Prompt, error) {
	for range maxEdits {
		decision := l.step(ctx, prompt, moment)
		l.report(decision)
		prompt = decision.After
		switch {
		case decision.Err != nil:
			return prompt, decision.Err
		case decision.Plan.Refused && moment == planner.BeforeCall:
			return prompt, chat.Errorf(chat.CodeTooLarge, "%s", decision.Plan.Reason)
		case !decision.Plan.Changes():
			return prompt, nil
		}
		if moment == planner.Rescue {
			moment = planner.BeforeCall // one edit answers the engine's refusal; after it our count is trusted again
		}
		mustGoOn := moment == planner.BeforeCall && !prompt.Fits()
		if decision.Plan.Cut != nil && !mustGoOn {
			return prompt, nil // a second summary would only summarise the first
		}
	}
	return prompt, chat.Errorf(chat.CodeTooLarge,
		"No way was found to fit %s tokens in the window of %s. Send a new message to go on.",
		chat.Number(prompt.Load.Used), chat.Number(prompt.View.Model.Window))
}

// step plans one edit, tries it, and stores it if it pays.
func (l *Ladder) step(ctx context.Context, before Prompt, moment planner.Moment) Decision {
	decision := Decision{Moment: moment, Plan: l.plan(before, moment), Before: before, After: before}
	if !decision.Plan.Changes() {
		return decision
	}
	entry, after, err := l.try(ctx, before, &decision.Plan, moment)
	if err != nil {
		decision.Err = err
		return decision
	}
	from, to := before.Load.Used, after.Load.Used
	if decision.Plan.Summarises() && before.canBeSent(moment) && !before.View.Gains(from, to, before.Load.Fixed()) {
		l.RejectedAt = from
		decision.Rejected = true
		decision.Plan = planner.Plan{Reason: fmt.Sprintf("the summary freed only %s of %s tokens",
			chat.Number(max(from-to, 0)), chat.Number(from))}
		return decision
	}
	if l.Store != nil {
		after.View, decision.Err = l.append(ctx, before.View, entry)
	}
	if decision.Err == nil {
		decision.After = after
	}
	return decision
}

// plan is the view's plan, unless a summary at about this size has lately been paid for and rejected.
func (l *Ladder) plan(p Prompt, moment planner.Moment) planner.Plan {
	plan := planner.New(p.View, p.Load, moment).Plan()
	if !plan.Summarises() || l.RejectedAt == 0 {
		return plan
	}
	tooSoon := p.Load.Used < l.RejectedAt+p.View.OfWindow(tuning.RetryShare)
	if tooSoon && p.canBeSent(moment) && moment != planner.Asked {
		return planner.Plan{Reason: "the last summary freed too little, and not much has been said since"}
	}
	l.RejectedAt = 0
	return plan
}

// try returns the entry that carries a plan out, and the prompt as it would be with it. It stores nothing.
func (l *Ladder) try(
	ctx context.Context, before Prompt, plan *planner.Plan, moment planner.Moment,
) (entry chat.Entry, after Prompt, err error) {
	entry = plan.Entry()
	if moment != planner.Asked {
		entry.ForWindow = before.View.Model.Window
	}
	if plan.Summarises() {
		task := Task{View: before.View, Cut: *plan.Cut, Moment: moment, Likely: plan.Written}
		summary, err := l.Summarise(ctx, task)
		if err != nil {
			return entry, after, err
		}
		task.fill(entry.Compaction, summary)
	}
	if l.Carry != nil {
		l.Carry(before.View, &entry, plan)
	} else {
		Carry(before.View, &entry, plan)
	}
	after, err = l.count(ctx, before.View.With(entry))
	entry.SetSizes(before.Load.Used, after.Load.Used)
	return entry, after, err
}

func (l *Ladder) count(ctx context.Context, view *window.View) (Prompt, error) {
	load, err := l.Count(ctx, view)
	return Prompt{View: view, Load: load}, err
}

// append returns view with an entry, which it stores.
func (l *Ladder) append(ctx context.Context, view *window.View, entry chat.Entry) (*window.View, error) {
	if l.Store == nil {
		return view.With(entry), nil
	}
	path, err := l.Store(ctx, entry)
	if err != nil {
		return nil, err
	}
	return view.At(path), nil // the log may have numbered the entry otherwise
}

func (l *Ladder) report(decision Decision) {
	if l.Decided != nil {
		l.Decided(decision)
	}
}
