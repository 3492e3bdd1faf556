package agent

import (
	"context"
	"errors"
	"runtime/debug"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/live"
)

// task is one piece of a conversation's work: a turn, a compaction or a count.
type task func(context.Context) error

// pending is the work that a worker has been asked for and has not begun.
type pending struct {
	answer    bool        // the log ends in something that the model must answer
	continues *chat.Entry // with answer: the reply to be continued
	compact   task        // the compaction that the user asked for
}

// worker runs a conversation's tasks one at a time, and ends when there are none left.
type worker struct {
	agent     *Agent
	c         *live.Conversation
	gaugeSent bool // its last task was to publish the gauge; only its own goroutine uses this

	// The agent's mutex guards the rest.
	pending    pending
	cancel     context.CancelCauseFunc // cancels the current task
	approval   approval
	compacting bool // the current task is a compaction that the user asked for
}

// startWorker starts a worker for c, and reports whether it could: a closed agent starts none.
func (a *Agent) startWorker(c *live.Conversation, first pending) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed() {
		return false
	}
	w := &worker{agent: a, c: c, pending: first, cancel: func(error) {}}
	a.workers[c.ID] = w
	c.Hold()
	a.running.Go(w.run)
	return true
}

func (w *worker) run() {
	defer w.c.Release()
	for more := true; more; {
		more = w.doNext()
	}
	if len(w.c.Path()) < len(w.c.Log()) { // other conversations may have quoted what is now on another branch
		w.agent.failed.wake()
	}
}

// doNext does one task, and reports whether there was one.
func (w *worker) doNext() bool {
	ctx, cancel := context.WithCancelCause(w.agent.ctx)
	defer cancel(nil)
	next := w.nextTask(ctx, cancel)
	if next == nil {
		return false
	}
	err := w.agent.recoverPanic(ctx, next)
	stopped := err != nil && errors.Is(context.Cause(ctx), errStopped)
	switch {
	case ctx.Err() == nil: // else the error is only the cancellation
		w.report(err)
	case stopped && w.c.Snapshot().State == live.Compacting: // unlike a stopped reply, it leaves nothing to see
		w.c.Publish(live.Event{Notice: "You stopped compacting, so no summary was made."})
	}
	return true
}

// nextTask returns the next task: pending work first, then each queued message, and last the gauge. If there is none,
// it unregisters the worker and publishes "idle" under the same lock, so that no client sees "idle" while a message is
// queued.
func (w *worker) nextTask(ctx context.Context, cancel context.CancelCauseFunc) task {
	l := w.agent.lock(w.c)
	defer l.unlock()
	seen := len(w.c.Log())
	gaugeSent := w.gaugeSent
	w.gaugeSent = false

	if next := w.beginTask(cancel); next != nil {
		return next
	}
	if !w.agent.closed() {
		if w.dequeue(ctx) {
			return w.turn(nil)
		}
		if !gaugeSent {
			w.gaugeSent = true
			return w.publishGauge
		}
	}
	if late := w.unregister(); late != nil {
		return late
	}
	l.releaseClaim(live.Event{State: live.Idle})
	// Another server may have queued a message while this one still had the claim.
	if w.c.Sync(w.agent.ctx) == nil && len(w.c.Log()) > seen {
		l.resume()
	}
	return nil
}

// beginTask makes cancel what Stop calls, and returns the pending task, if any.
func (w *worker) beginTask(cancel context.CancelCauseFunc) task {
	w.agent.mu.Lock()
	defer w.agent.mu.Unlock()
	w.cancel = cancel
	return w.takePending()
}

// unregister removes the worker from the agent and returns nil, unless work has come since beginTask. Then it returns
// that task.
func (w *worker) unregister() task {
	w.agent.mu.Lock()
	defer w.agent.mu.Unlock()
	late := w.takePending()
	if late == nil {
		delete(w.agent.workers, w.c.ID)
	}
	return late
}

// takePending removes and returns the first pending task, or nil. The caller holds the agent's mutex.
func (w *worker) takePending() task {
	taken := w.pending
	w.compacting = !taken.answer && taken.compact != nil
	switch {
	case w.agent.closed():
		return nil
	case taken.answer:
		w.pending = pending{compact: taken.compact}
		return w.turn(taken.continues)
	}
	w.pending = pending{}
	return taken.compact
}

func (w *worker) publishGauge(ctx context.Context) error {
	if gauge, err := w.agent.count(ctx, w.c); err == nil {
		w.c.Publish(live.Event{Gauge: gauge})
	} else if errors.Is(context.Cause(ctx), errStopped) {
		w.gaugeSent = false // the Stop was meant for the turn that had just ended, so count again
	}
	return nil // the task before has already reported an engine that is down
}

func (w *worker) report(err error) {
	if err == nil || errors.Is(err, engine.ErrYielded) {
		return
	}
	w.agent.config.Logger.Warn("a turn failed", "conversation", w.c.ID, "error", err, "cause", errors.Unwrap(err))
	w.c.Publish(live.Event{Error: err})
}

var errBug = chat.Errorf(chat.CodeInternal,
	"A bug in Précis ended this turn. Your messages are kept: try again. The server's log has the details to report.")

// recoverPanic runs a task and returns its panic as an error, so that one conversation cannot crash the server.
func (a *Agent) recoverPanic(ctx context.Context, run task) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			a.config.Logger.Error("recovered from a panic", "cause", cause, "stack", string(debug.Stack()))
			err = errBug
		}
	}()
	return run(ctx)
}
