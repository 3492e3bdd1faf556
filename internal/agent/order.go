package agent

import (
	"context"
	"errors"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/live"
)

var errStopped = errors.New("stopped by the user")

// Stop cancels the running turn or compaction. Queued messages are still answered.
func (a *Agent) Stop(c *live.Conversation) { a.order(c.ID, live.Order{Stop: true}) }

// Approve answers the approval with this id.
func (a *Agent) Approve(c *live.Conversation, id string, allow bool) error {
	if open := c.Snapshot().Approval; open == nil || open.ID != id {
		return chat.Errorf(chat.CodeNotFound, "That call is no longer waiting for approval.")
	}
	a.order(c.ID, live.Order{Approval: id, Allow: allow})
	return nil
}

// Compact has the conversation compacted once its running turn, if any, is over. It does not wait for that.
func (a *Agent) Compact(c *live.Conversation) {
	l := a.lock(c)
	defer l.unlock()
	if l.tryClaim() {
		l.start(pending{compact: a.compaction(c)})
	} else {
		a.order(c.ID, live.Order{Compact: true})
	}
}

func (a *Agent) compaction(c *live.Conversation) task {
	return func(ctx context.Context) error {
		c.Publish(live.Event{State: live.Compacting})
		_, err := a.config.Builder.Compact(ctx, a.job(c), planner.Asked)
		return err
	}
}

// order sends an order to the conversation's worker, on this server or another.
func (a *Agent) order(id string, order live.Order) {
	if !a.deliver(id, order) {
		a.hub.Forward(id, order)
	}
}

// deliver passes an order to the conversation's worker, and reports whether this server has one.
func (a *Agent) deliver(id string, order live.Order) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	w := a.workers[id]
	if w == nil {
		return false
	}
	switch {
	case order.Stop:
		w.pending = pending{}
		w.cancel(errStopped)
	case order.Compact && !w.compacting: // else it is being done, and a second would only find nothing left
		w.pending.compact = a.compaction(w.c)
	case order.Approval != "" && order.Approval == w.approval.id:
		w.approval.answer <- order.Allow
		w.approval = approval{} // so that a second answer finds none
	}
	return true
}

// Follow cooperates with the other servers that share the database: it delivers the orders that they forward, reloads
// the saved defaults, and takes over orphans. It returns when ctx ends, or with an error when the database is lost.
func (a *Agent) Follow(ctx context.Context) error {
	deliver := func(id string, order live.Order) { a.deliver(id, order) }
	poll := func() { // a failure is retried at the next poll
		_ = a.config.Defaults.Refresh(ctx)
		_ = a.recoverPanic(ctx, a.adoptOrphans)
	}
	return a.hub.Follow(ctx, deliver, poll)
}

func (a *Agent) adoptOrphans(ctx context.Context) error {
	ids, err := a.hub.Orphans(ctx)
	for _, id := range ids {
		err = errors.Join(err, a.adopt(ctx, id))
	}
	return err
}

func (a *Agent) adopt(ctx context.Context, id string) error {
	c, err := a.hub.Open(ctx, id)
	if err != nil {
		return err
	}
	defer c.Release()
	l := a.lock(c)
	defer l.unlock()
	l.tryClaim() // which recovers its reply, and takes over an orphan's turn
	return nil
}
