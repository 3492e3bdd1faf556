// Package prompt carries out the plans of package window against an engine, and asks the model once there is
// room. It is the one path that chat and proxy share.
package prompt

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/vocab"
	"precis/internal/window"
)

// maxRungs bounds the edits made for one prompt.
const maxRungs = 12

// Builder makes room in conversations, and so builds their prompts. It is safe for concurrent use, with one job at a time on any branch.
type Builder struct {
	Engines    *engine.Pool
	Counters   *vocab.Counters
	Logger     *slog.Logger
	Observe    func(edit string) // if set, it is told of each mask and clip, and how each compaction ended
	Summaries  *engine.Client    // if set, it writes the summaries
	Embeddings *engine.Client    // if set, passages are also recalled by meaning

	mu      sync.Mutex
	fixed   map[uint64]window.Load // by model and setup
	indexes []*index               // the most recently used last
	counted map[uint64]counted     // by request
	refused map[string]int         // by job: the size at which a summary last turned out not to pay
	warming map[string]*time.Timer // by job
}

// Log is one branch of a conversation.
type Log interface {
	Path() []chat.Entry
	Append(context.Context, ...chat.Entry) error
	Tell(News)
}

// Job is a conversation with all that shapes its requests.
type Job struct {
	ID      string
	Log     Log
	Policy  window.Policy // before the conversation's own settings
	Setup   chat.Setup
	Model   string         // the one to ask a router for
	Options engine.Options // sampling and the like

	Recall  bool               // offer the recall tool, where there is room for it
	Changes json.RawMessage    // settings that outrank the conversation's own; they must have been checked
	Sending func(Prompt)       // if set, it is told of each prompt that goes out for a reply
	Relay   func([]byte) error // if set, it gets the engine's events of that reply
}

func (b *Builder) engine(job Job) *engine.Client { return b.Engines.For(job.ID) }

// Make goes down the ladder as far as the moment needs, and returns the prompt that results.
// Every edit is in the log before Make returns; one that is cancelled leaves no trace.
func (b *Builder) Make(ctx context.Context, job Job, moment window.Moment) (Prompt, error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return Prompt{}, err
	}
	return b.makeIn(ctx, job, view, moment)
}

func (b *Builder) makeIn(ctx context.Context, job Job, view *window.View, moment window.Moment) (Prompt, error) {
	b.dropWarming(job)
	view, err := b.clipArrivals(ctx, job, view)
	if err != nil {
		return Prompt{}, err
	}
	prompt, err := b.measure(ctx, job, view)
	if err != nil {
		return Prompt{}, err
	}
	return b.descend(ctx, job, prompt, moment)
}

func (b *Builder) clipArrivals(ctx context.Context, job Job, view *window.View) (*window.View, error) {
	load, err := b.fixedLoad(ctx, job, view.Rules)
	if err != nil {
		return nil, err
	}
	clips := view.Arrivals(load.Fixed())
	if len(clips) == 0 {
		return view, nil
	}
	if err = job.Log.Append(ctx, chat.Entry{Kind: chat.KindClip, Clips: clips}); err == nil {
		b.observe("clip")
	}
	return window.Replay(job.Log.Path(), view.Rules), err
}

func (b *Builder) descend(ctx context.Context, job Job, prompt Prompt, moment window.Moment) (Prompt, error) {
	for range maxRungs {
		plan := b.plan(job, prompt, moment)
		next, err := b.carryOut(ctx, job, prompt, &plan, moment)
		b.record(job, prompt, next, plan, moment, err)
		switch {
		case err != nil:
			return prompt, err
		case plan.Refused && moment == window.BeforeCall:
			return prompt, chat.Errorf(chat.CodeTooLarge, "%s", plan.Reason)
		case !plan.Changes() && moment == window.Asked:
			job.Log.Tell(News{Notice: "Nothing was compacted: " + plan.Reason + "."})
			return prompt, nil
		case !plan.Changes():
			return prompt, nil
		}
		b.show(ctx, job, next, nil)
		if prompt = next; moment == window.Rescue {
			moment = window.BeforeCall
		}
		if plan.Cut != nil && (moment != window.BeforeCall || prompt.fits()) {
			return prompt, nil
		}
	}
	return prompt, chat.Errorf(chat.CodeTooLarge, "No way was found to fit %s tokens in the window of %s. Send a new message to go on.",
		chat.Number(prompt.Load.Used), chat.Number(prompt.View.Model.Window))
}

// plan is the view's plan, unless a summary at about this size has lately been paid for and refused.
func (b *Builder) plan(job Job, p Prompt, moment window.Moment) window.Plan {
	plan := p.View.Plan(p.Load, moment)
	b.mu.Lock()
	defer b.mu.Unlock()
	if at, ok := b.refused[job.ID]; ok && plan.Cut != nil {
		if p.optional(moment) && moment != window.Asked && p.Load.Used < at+p.View.Model.Window/10 {
			return window.Plan{Reason: "the last summary freed too little, and not much has been said since"}
		}
		delete(b.refused, job.ID)
	}
	return plan
}

// carryOut appends the entry that plan calls for and returns the new prompt. It empties a plan that did not pay.
func (b *Builder) carryOut(ctx context.Context, job Job, before Prompt, plan *window.Plan, moment window.Moment) (Prompt, error) {
	if !plan.Changes() {
		return before, nil
	}
	entry, err := b.entry(ctx, job, before, plan, moment)
	if err != nil {
		return before, err
	}
	after, err := b.measure(ctx, job, before.View.With(entry))
	if err != nil {
		return before, err
	}
	from, to := before.Load.Used, after.Load.Used
	if entry.Mask != nil {
		entry.Mask.Before, entry.Mask.After = from, to
	}
	switch {
	case entry.Compaction != nil && before.optional(moment) && !before.View.Gains(from, to):
		b.mu.Lock()
		defer b.mu.Unlock()
		remember(&b.refused, job.ID, from)
		b.observe("rejected")
		*plan = window.Plan{Reason: fmt.Sprintf("the summary freed only %s of %s tokens", chat.Number(max(from-to, 0)), chat.Number(from))}
		return before, nil
	case entry.Compaction != nil:
		entry.Compaction.Before, entry.Compaction.After = from, to
	}
	if err := job.Log.Append(ctx, entry); err != nil {
		return before, err
	}
	after.View = window.Replay(job.Log.Path(), after.View.Rules)
	return after, nil
}

func (b *Builder) entry(ctx context.Context, job Job, p Prompt, plan *window.Plan, moment window.Moment) (chat.Entry, error) {
	entry := plan.Entry()
	if plan.Cut != nil {
		job.Log.Tell(News{Stage: Compacting})
		s := &summariser{builder: b, job: job, view: p.View, cut: *plan.Cut, background: moment == window.TurnEnd}
		if err := s.compact(ctx, entry.Compaction); err != nil {
			return entry, err
		}
	}
	Carry(p.View, &entry, plan)
	return entry, nil
}

// record writes the one log line of a decision.
func (b *Builder) record(job Job, before, after Prompt, plan window.Plan, moment window.Moment, err error) {
	outcome := plan.Reason
	switch {
	case err != nil:
		if outcome = "given up: " + err.Error(); plan.Cut != nil {
			b.observe("abandoned")
		}
	case plan.Cut != nil && after.View.Compaction.Compaction.Digest != "":
		outcome = "digest"
	case plan.Cut != nil:
		outcome = "summary"
	case plan.Mask != nil:
		outcome = "mask"
	case plan.Clips != nil:
		outcome = "clip"
	}
	if err == nil && plan.Changes() {
		b.observe(outcome)
	}
	b.Logger.Info("[compact]", "conversation", job.ID, "moment", moment,
		"context", before.View.Model.Window, "threshold", before.View.Threshold(before.Load.Fixed()),
		"before", before.Load.Used, "after", after.Load.Used, "changed", err == nil && plan.Changes(), "outcome", outcome)
}

func (b *Builder) observe(edit string) {
	if b.Observe != nil {
		b.Observe(edit)
	}
}

// remember sets a value in a map that is only a cache, and keeps the map small.
func remember[K comparable, V any](m *map[K]V, key K, value V) {
	const most = 1024
	if *m == nil || len(*m) >= most {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
