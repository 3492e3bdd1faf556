// Package compact carries out the plans of package window against an engine, and asks the model once there is room.
// It is the one path that chat and proxy share.
package compact

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/llama"
	"precis/internal/vocab"
	"precis/internal/window"
)

// maxRungs bounds the edits made for one prompt.
const maxRungs = 12

// Room makes room in conversations. It is safe for concurrent use, with one job at a time on any branch.
type Room struct {
	Engines    *llama.Pool
	Counters   *vocab.Counters
	Logger     *slog.Logger
	Observe    func(edit string) // if set, it is told of each mask and clip, and how each compaction ended
	Summaries  *llama.Client     // if set, it writes the summaries
	Embeddings *llama.Client     // if set, passages are also recalled by meaning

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
	Publish(live.Event)
}

// Job is a conversation with all that shapes its requests.
type Job struct {
	ID      string
	Log     Log
	Policy  window.Policy // before the conversation's own settings
	Setup   chat.Setup
	Model   string        // the one to ask a router for
	Options llama.Options // sampling and the like

	Recall  bool               // offer the recall tool, where there is room for it
	Changes json.RawMessage    // settings that outrank the conversation's own; they must have been checked
	Sending func(Prompt)       // if set, it is told of each prompt that goes out for a reply
	Relay   func([]byte) error // if set, it gets the engine's events of that reply
}

func (r *Room) engine(job Job) *llama.Client { return r.Engines.For(job.ID) }

// Make goes down the ladder as far as the moment needs, and returns the prompt that results.
// Every edit is in the log before Make returns; one that is cancelled leaves no trace.
func (r *Room) Make(ctx context.Context, job Job, moment window.Moment) (Prompt, error) {
	view, err := r.View(ctx, job)
	if err != nil {
		return Prompt{}, err
	}
	return r.makeIn(ctx, job, view, moment)
}

func (r *Room) makeIn(ctx context.Context, job Job, view *window.View, moment window.Moment) (Prompt, error) {
	r.dropWarming(job)
	view, err := r.clipArrivals(ctx, job, view)
	if err != nil {
		return Prompt{}, err
	}
	prompt, err := r.measure(ctx, job, view)
	if err != nil {
		return Prompt{}, err
	}
	return r.descend(ctx, job, prompt, moment)
}

func (r *Room) clipArrivals(ctx context.Context, job Job, view *window.View) (*window.View, error) {
	load, err := r.fixedLoad(ctx, job, view.Rules)
	if err != nil {
		return nil, err
	}
	clips := view.Arrivals(load.Fixed())
	if len(clips) == 0 {
		return view, nil
	}
	if err = job.Log.Append(ctx, chat.Entry{Kind: chat.KindClip, Clips: clips}); err == nil {
		r.observe("clip")
	}
	return window.Replay(job.Log.Path(), view.Rules), err
}

func (r *Room) descend(ctx context.Context, job Job, prompt Prompt, moment window.Moment) (Prompt, error) {
	for range maxRungs {
		plan := r.plan(job, prompt, moment)
		next, err := r.carryOut(ctx, job, prompt, &plan, moment)
		r.record(job, prompt, next, plan, moment, err)
		switch {
		case err != nil:
			return prompt, err
		case plan.Refused && moment == window.BeforeCall:
			return prompt, chat.Errorf(chat.CodeTooLarge, "%s", plan.Reason)
		case !plan.Changes() && moment == window.Asked:
			job.Log.Publish(live.Event{Notice: "Nothing was compacted: " + plan.Reason + "."})
			return prompt, nil
		case !plan.Changes():
			return prompt, nil
		}
		r.show(ctx, job, next, nil)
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
func (r *Room) plan(job Job, p Prompt, moment window.Moment) window.Plan {
	plan := p.View.Plan(p.Load, moment)
	r.mu.Lock()
	defer r.mu.Unlock()
	if at, ok := r.refused[job.ID]; ok && plan.Cut != nil {
		if p.optional(moment) && moment != window.Asked && p.Load.Used < at+p.View.Model.Window/10 {
			return window.Plan{Reason: "the last summary freed too little, and not much has been said since"}
		}
		delete(r.refused, job.ID)
	}
	return plan
}

// carryOut appends the entry that plan calls for and returns the new prompt. It empties a plan that did not pay.
func (r *Room) carryOut(ctx context.Context, job Job, before Prompt, plan *window.Plan, moment window.Moment) (Prompt, error) {
	if !plan.Changes() {
		return before, nil
	}
	entry, err := r.entry(ctx, job, before, plan, moment)
	if err != nil {
		return before, err
	}
	after, err := r.measure(ctx, job, before.View.With(entry))
	if err != nil {
		return before, err
	}
	from, to := before.Load.Used, after.Load.Used
	if entry.Mask != nil {
		entry.Mask.Before, entry.Mask.After = from, to
	}
	switch {
	case entry.Compaction != nil && before.optional(moment) && !before.View.Gains(from, to):
		r.mu.Lock()
		defer r.mu.Unlock()
		remember(&r.refused, job.ID, from)
		r.observe("rejected")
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

func (r *Room) entry(ctx context.Context, job Job, p Prompt, plan *window.Plan, moment window.Moment) (chat.Entry, error) {
	entry := plan.Entry()
	if plan.Cut != nil {
		job.Log.Publish(live.Event{State: live.Compacting})
		s := &summariser{room: r, job: job, view: p.View, cut: *plan.Cut, background: moment == window.TurnEnd}
		if err := s.compact(ctx, entry.Compaction); err != nil {
			return entry, err
		}
	}
	Carry(p.View, &entry, plan)
	return entry, nil
}

// record writes the one log line of a decision.
func (r *Room) record(job Job, before, after Prompt, plan window.Plan, moment window.Moment, err error) {
	outcome := plan.Reason
	switch {
	case err != nil:
		if outcome = "given up: " + err.Error(); plan.Cut != nil {
			r.observe("abandoned")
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
		r.observe(outcome)
	}
	r.Logger.Info("[compact]", "conversation", job.ID, "moment", moment,
		"context", before.View.Model.Window, "threshold", before.View.Threshold(before.Load.Fixed()),
		"before", before.Load.Used, "after", after.Load.Used, "changed", err == nil && plan.Changes(), "outcome", outcome)
}

func (r *Room) observe(edit string) {
	if r.Observe != nil {
		r.Observe(edit)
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
