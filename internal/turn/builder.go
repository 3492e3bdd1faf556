// Package turn runs the ladder against an engine, and asks the model once there is room.
// It is the one path that chat and proxy share.
package turn

import (
	"context"
	"encoding/json"
	"log/slog"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/engine/slots"
	"precis/internal/tokenizer/vocab"
	"precis/internal/turn/embedder"
)

// Builder makes room in conversations, and so builds their prompts. It is safe for concurrent use, with one job at
// a time on any branch.
type Builder struct {
	Engines   *engine.Pool
	Counters  *vocab.Counters
	Logger    *slog.Logger
	Observe   func(edit string)  // if set, it is told of each mask and clip, and how each compaction ended
	Summaries *engine.Client     // if set, it writes the summaries
	Embedder  *embedder.Embedder // if set, passages are also recalled by meaning
	Slots     *slots.Keeper      // if set, it keeps the engine's caches across restarts

	fixed    cache[uint64, window.Load] // by model and setup
	counted  cache[uint64, counted]     // by request
	rejected cache[string, int]         // the ladder's RejectedAt, by job
	indexes  indexes
	warming  timers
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

	Passing string // what a client adds for this request alone; the prompt ends with it
	Cleared []int  // the results that a client has replaced by stubs; they stay in view until an edit
	// NoSummary, if set, says why a summary is not worth the wait, so that code writes a digest in its place.
	NoSummary string

	// These matter only to a hosted service.
	Native    any           // the proxy client's own request, as in engine.Passthrough.Original
	CacheLife time.Duration // for which a client asks for its prompt to be cached

	Recall  bool               // offer the recall tool, where there is room for it
	Changes json.RawMessage    // settings that outrank the conversation's own; they must have been checked
	Sending func(Prompt)       // if set, it is told of each prompt that goes out for a reply
	Relay   func([]byte) error // if set, it gets the engine's events of that reply
}

// Prompt is a view with the engine's count of it, and the request that carries it.
type Prompt struct {
	ladder.Prompt
	Request engine.Request
}

func (b *Builder) engine(job Job) *engine.Client { return b.Engines.For(job.ID) }

// Make goes down the ladder as far as the moment needs, and returns the prompt that results.
// Every edit is in the log before Make returns; one that is cancelled leaves no trace.
func (b *Builder) Make(ctx context.Context, job Job, moment window.Moment) (Prompt, error) {
	return b.run(ctx, job, func(l *ladder.Ladder, view *window.View) (ladder.Prompt, error) {
		return l.Descend(ctx, view, moment)
	})
}

// Prepare recalls what the newest message touches on, makes room, and returns the prompt for a reply.
func (b *Builder) Prepare(ctx context.Context, job Job) (Prompt, error) {
	return b.run(ctx, job, func(l *ladder.Ladder, view *window.View) (ladder.Prompt, error) {
		return l.Prepare(ctx, view)
	})
}

// descent is one of the ways to start down the ladder.
type descent func(*ladder.Ladder, *window.View) (ladder.Prompt, error)

// run hands the ladder the job's engine and log, and descends from the job's view.
func (b *Builder) run(ctx context.Context, job Job, descend descent) (Prompt, error) {
	b.warming.cancel(job.ID)
	if b.Slots != nil {
		b.Slots.Cancel(job.ID)
	}
	if b.Embedder != nil {
		b.Embedder.GiveWay()
	}
	view, err := b.View(ctx, job)
	if err != nil {
		return Prompt{}, err
	}
	load, err := b.fixedLoad(ctx, job, view.Rules)
	if err != nil {
		return Prompt{}, err
	}
	var measured Prompt
	var summarised *chat.Usage // by the last summary
	l := ladder.Ladder{
		Fixed: load.Fixed(),
		Carry: job.carry,
		Count: func(ctx context.Context, view *window.View) (_ window.Load, err error) {
			measured, err = b.measure(ctx, job, view)
			return measured.Load, err
		},
		Summarise: func(ctx context.Context, task ladder.Task) (ladder.Summary, error) {
			if job.NoSummary != "" {
				return ladder.Summary{Failure: job.NoSummary}, nil
			}
			b.show(ctx, job, measured.Prompt) // or the gauge would lack the last step for as long as this takes
			written, err := b.summarise(ctx, job, task, nil)
			summarised = written.Usage
			return written, err
		},
		Recall: func(ctx context.Context, view *window.View) []chat.Passage { return b.unasked(ctx, job, view) },
		Store: func(ctx context.Context, entry chat.Entry) ([]chat.Entry, error) {
			err := job.Log.Append(ctx, entry)
			return job.Log.Path(), err
		},
		Decided: func(decision ladder.Decision) {
			if decision.Rejected {
				job.Charge(ctx, view.Model, summarised)
			}
			b.report(ctx, job, decision)
		},
	}
	l.RejectedAt, _ = b.rejected.get(job.ID)
	result, err := descend(&l, view)
	b.rejected.put(job.ID, l.RejectedAt)
	if err != nil {
		return Prompt{}, err
	}
	b.embedSoon(job, result.View, result.Load)
	if result.View != measured.View { // at most steps nothing is edited, and the request need not be built twice
		measured.Request = job.Request(result.View)
	}
	return Prompt{Prompt: result, Request: measured.Request}, nil
}

// Close ends the warming that is under way or still to come, and waits for it.
func (b *Builder) Close() { b.warming.close() }
