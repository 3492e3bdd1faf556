// Package turn gets a conversation ready for the model, and asks for the reply. The chat and the proxy share it.
//
// The packages under compact are pure. A Builder connects their ladder to an engine, which counts tokens and writes
// summaries, and to the log, which stores each edit. Ask is the main entry point. Between turns, Warm and the saving of
// slots keep the engine's prompt cache ready.
package turn

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/engine/slots"
	"precis/internal/memory"
	"precis/internal/tokenizer/vocab"
	"precis/internal/turn/embedder"
)

// Builder builds prompts that fit the window. It is safe for concurrent use, with one job at a time on any branch.
type Builder struct {
	Engines   *engine.Set
	Counters  *vocab.Counters
	Logger    *slog.Logger
	Observe   func(edit string)  // if set, it gets the label of each edit, for the metrics
	Summaries *engine.Client     // if set, it writes the summaries
	Embedder  *embedder.Embedder // if set, passages are also recalled by meaning
	Slots     *slots.Keeper      // if set, it keeps the engine's caches across restarts
	Memory    *memory.Memory     // if set, the conversations of a project remember one another

	setupLoads cache[uint64, window.Load] // by model and setup
	counts     cache[uint64, counted]     // by request
	rejectedAt cache[string, int]         // the ladder's RejectedAt, by job
	indexes    indexes
	catalogues catalogues
	warming    timers
}

// Log is one branch of a conversation, with those who watch it.
type Log interface {
	Path() []chat.Entry
	Append(context.Context, ...chat.Entry) error
	Notify(Update)
}

// Job is a conversation with everything that determines its requests.
type Job struct {
	ID      string
	Log     Log
	Policy  window.Policy // before the conversation's own settings
	Setup   chat.Setup
	Engine  string         // the name of the one that has the model; empty means the main one
	Model   string         // the one to ask it for
	Options engine.Options // sampling and the like
	// WholeLog, if set, is that of a chat, which may go to a hosted service only as far as its user has allowed.
	WholeLog []chat.Entry
	// Project is the id of the project that its client has named, OwnProject, or "". It gets memory only if it is in that.
	Project string

	EphemeralText string // what a proxy client adds for this request only; it ends the prompt
	Cleared       []int  // the tool results that a proxy client has replaced by stubs; they stay until the next edit
	// InsistsOnMedia sends what the user has just attached whatever the model, so that the client hears any refusal.
	InsistsOnMedia bool
	// NoSummary, if set, is the reason to skip the summary and use a digest, which needs no model.
	NoSummary string

	// These matter only to a hosted service.
	ClientAPI       chat.Route    // the one that a proxy client speaks
	OriginalRequest any           // the proxy client's own request, as in engine.Passthrough.Original
	CacheLife       time.Duration // the cache TTL that the client asked for

	ServerTools ServerTools // the model may call them; they are offered where there is room for them

	Changes json.RawMessage    // settings that override the conversation's own; they must be valid
	Sending func(Prompt)       // if set, it is called with each prompt before it is sent for a reply
	Relay   func([]byte) error // if set, it gets the engine's events of that reply
	Heard   func(http.Header)  // if set, it gets the headers with which a hosted service begins it
}

// Prompt is a view with the engine's count of it, and the request that carries it.
type Prompt struct {
	ladder.Prompt
	Request engine.Request
}

func (b *Builder) pool(job Job) *engine.Pool { return b.Engines.Pool(job.Engine) }

// Client returns the replica that serves a job.
func (b *Builder) Client(job Job) *engine.Client { return b.pool(job).For(job.ID) }

// Compact runs the ladder as far as the moment requires, and returns the resulting prompt.
// Every edit is in the log before it returns, and a cancelled edit stores nothing.
func (b *Builder) Compact(ctx context.Context, job Job, moment planner.Moment) (Prompt, error) {
	return b.run(ctx, job, func(l *ladder.Ladder, view *window.View) (ladder.Prompt, error) {
		return l.Descend(ctx, view, moment)
	})
}

// Prepare offers tools and recalls passages for the newest message, makes room, and returns the prompt for a reply.
func (b *Builder) Prepare(ctx context.Context, job Job) (Prompt, error) {
	return b.run(ctx, job, func(l *ladder.Ladder, view *window.View) (ladder.Prompt, error) {
		return l.Prepare(ctx, view)
	})
}

// ladderEntry calls one of the ladder's entry points.
type ladderEntry func(*ladder.Ladder, *window.View) (ladder.Prompt, error)

// begin stops the job's background work, and returns its view with a ladder that stores edits in its log.
func (b *Builder) begin(ctx context.Context, job Job) (*window.View, *ladder.Ladder, error) {
	b.warming.cancel(job.ID)
	if b.Slots != nil {
		b.Slots.Cancel(job.ID)
	}
	if b.Embedder != nil {
		b.Embedder.GiveWay()
	}
	view, err := b.Refit(ctx, job)
	if err != nil {
		return nil, nil, err
	}
	load, err := b.fixedLoad(ctx, job, view)
	if err != nil {
		return nil, nil, err
	}
	store := func(ctx context.Context, entry chat.Entry) ([]chat.Entry, error) {
		err := job.Log.Append(ctx, entry)
		return job.Log.Path(), err
	}
	return view, &ladder.Ladder{Fixed: load.Fixed(), Store: store}, nil
}

// arrive clips what has arrived and cannot fit, and returns the view.
func (b *Builder) arrive(ctx context.Context, job Job) (*window.View, error) {
	view, l, err := b.begin(ctx, job)
	if err != nil {
		return nil, err
	}
	l.Decided = func(decision ladder.Decision) { b.report(ctx, job, decision) }
	if arrived, err := l.Arrive(ctx, view); err != nil || arrived == view {
		return view, err
	}
	return b.View(ctx, job) // a clip may bring the server tools
}

// run connects the job's ladder to its engine too, and runs it on the job's view.
func (b *Builder) run(ctx context.Context, job Job, enter ladderEntry) (Prompt, error) {
	view, l, err := b.begin(ctx, job)
	if err != nil {
		return Prompt{}, err
	}
	var measured Prompt
	var summaryUsage *chat.Usage // of the last summary
	l.Carry = func(view *window.View, entry *chat.Entry, plan *planner.Plan) {
		job.carry(view, entry, plan)
		b.keepTools(job, view, entry)
	}
	l.Count = func(ctx context.Context, view *window.View) (_ window.Load, err error) {
		measured, err = b.measure(ctx, job, view)
		return measured.Load, err
	}
	l.Summarise = func(ctx context.Context, task ladder.Task) (ladder.Summary, error) {
		if job.NoSummary != "" {
			return ladder.Summary{Failure: job.NoSummary}, nil
		}
		b.notifyGauge(ctx, job, measured.Prompt) // so that it includes the last step during the wait
		written, err := b.summarise(ctx, job, task, nil)
		summaryUsage = written.Usage
		return written, err
	}
	l.Recall = func(ctx context.Context, view *window.View) []chat.Passage { return b.unasked(ctx, job, view) }
	l.Offer = func(ctx context.Context, view *window.View) *chat.Offer { return b.offer(ctx, job, view) }
	l.Decided = func(decision ladder.Decision) {
		if decision.Rejected {
			job.Charge(ctx, view.Model, summaryUsage)
		}
		b.report(ctx, job, decision)
	}
	l.RejectedAt, _ = b.rejectedAt.get(job.ID)
	result, err := enter(l, view)
	b.rejectedAt.put(job.ID, l.RejectedAt)
	if err != nil {
		return Prompt{}, err
	}
	b.embedSoon(job, result.View, result.Load)
	if result.View != measured.View { // usually nothing was edited, and the request is built already
		measured.Request = job.Request(result.View)
	}
	return Prompt{Prompt: result, Request: measured.Request}, nil
}

// Close cancels all cache warming, running or scheduled, and waits for it to end.
func (b *Builder) Close() { b.warming.close() }
