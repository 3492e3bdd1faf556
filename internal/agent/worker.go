package agent

import (
	"context"
	"errors"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/window"
)

// worker does a conversation's work, one piece at a time, and ends when there is none left.
// The agent's mutex guards its fields.
type worker struct {
	*Agent
	c *live.Conversation

	resumed *chat.Entry                 // the reply that the next one continues
	answer  bool                        // the log ends in a request
	compact func(context.Context) error // the compaction that the user asked for
	gauged  bool                        // the gauge has been published since the last piece of work
	cancel  context.CancelCauseFunc

	approval string // the id of the open question
	decision chan bool
}

// wake gives c's worker something to do, and starts one if need be. The caller holds the mutex.
func (a *Agent) wake(c *live.Conversation, assign func(*worker)) {
	if w := a.workers[c.ID]; w != nil {
		assign(w)
		return
	}
	if a.closed {
		return
	}
	if a.workers == nil {
		a.workers = map[string]*worker{}
	}
	w := &worker{Agent: a, c: c, cancel: func(error) {}}
	assign(w)
	a.workers[c.ID] = w
	c.Hold()
	if w.compact != nil {
		c.Publish(live.Event{State: live.Compacting})
	} else {
		c.Publish(live.Event{State: live.Thinking})
	}
	a.running.Go(w.run)
}

func (w *worker) stop(cause error) {
	w.answer, w.compact = false, nil
	w.cancel(cause)
}

func (w *worker) run() {
	defer w.c.Release()
	for {
		ctx, cancel := context.WithCancelCause(context.Background())
		work := w.next(ctx, cancel)
		if work == nil {
			cancel(nil)
			return
		}
		if err := work(ctx); ctx.Err() == nil {
			w.report(err)
		}
		cancel(nil)
	}
}

// next returns the next piece of work. If there is none it retires the worker, and says so under the same lock,
// so that nobody hears "idle" while a message waits.
func (w *worker) next(ctx context.Context, cancel context.CancelCauseFunc) func(context.Context) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.cancel = cancel
	gauged := w.gauged
	w.gauged = false
	switch {
	case w.closed:
	case w.answer, w.compact == nil && w.admitWaiting(ctx):
		w.answer = false
		return w.turn
	case w.compact != nil:
		work := w.compact
		w.compact = nil
		return work
	case !gauged:
		w.gauged = true
		return w.publishGauge
	}
	delete(w.workers, w.c.ID)
	w.c.Yield(!w.closed, func() { w.c.Publish(live.Event{State: live.Idle}) })
	if w.c.Store().Shared() && w.c.Sync(ctx) == nil {
		w.resume(w.c) // another server may have queued a message while this one held the claim
	}
	return nil
}

// admitWaiting moves the oldest waiting message into the thread, and reports whether it did.
func (w *worker) admitWaiting(ctx context.Context) bool {
	waiting := chat.Waiting(w.c.Log())
	if len(waiting) == 0 {
		return false
	}
	waiting[0].Kind = chat.KindMessage
	err := w.c.Append(ctx, waiting[0])
	w.report(err)
	return err == nil
}

func (w *worker) compactNow(ctx context.Context) error {
	w.c.Publish(live.Event{State: live.Compacting})
	_, err := w.Builder.Make(ctx, w.Job(w.c), window.Asked)
	return err
}

func (w *worker) publishGauge(ctx context.Context) error {
	if gauge, err := w.Builder.Gauge(ctx, w.Job(w.c)); err == nil {
		w.c.Publish(live.Event{Gauge: gauge})
	}
	return nil // an engine that is away has been reported by the work before
}

func (w *worker) report(err error) {
	if err == nil || errors.Is(err, engine.ErrYielded) {
		return
	}
	w.Logger.Warn("a turn failed", "conversation", w.c.ID, "error", err, "cause", errors.Unwrap(err))
	w.c.Publish(live.Event{Error: err})
}
