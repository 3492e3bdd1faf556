package agent

import (
	"context"
	"time"

	"precis/internal/chat"
	"precis/internal/live"
)

// adoptPeriod is how often a server looks for turns that have lost theirs.
const adoptPeriod = time.Second

// free reports whether no server has work in c, and if so claims it. It takes over the turn of one that died.
// The caller holds the mutex, and calls settle before it lets go.
func (a *Agent) free(c *live.Conversation) bool {
	if a.workers[c.ID] != nil {
		return false
	}
	mine, orphan := c.Claim()
	if orphan {
		unfinished := chat.Unfinished(c.Path()) && dropBroken(context.Background(), c) == nil
		a.wake(c, func(w *worker) { w.answer = unfinished })
	}
	return mine && !orphan
}

// settle gives up a claim that led to no work.
func (a *Agent) settle(c *live.Conversation) {
	if a.workers[c.ID] == nil {
		c.Yield(!a.closed, func() {})
	}
}

// Share works with the other servers of a shared store until ctx ends, or with an error until the store is lost.
func (a *Agent) Share(ctx context.Context, hub *live.Hub) error {
	lost := make(chan error, 1)
	go func() { lost <- hub.Follow(ctx, a.obey) }()
	for ticker := time.NewTicker(adoptPeriod); ; {
		select {
		case err := <-lost:
			return err
		case <-ticker.C:
			a.Defaults.Refresh(ctx)
			a.adopt(ctx, hub)
		}
	}
}

func (a *Agent) adopt(ctx context.Context, hub *live.Hub) {
	ids, _ := hub.Store.Orphans(ctx) // the next look finds them
	for _, id := range ids {
		if c, err := hub.Open(ctx, id); err == nil {
			a.mu.Lock()
			a.free(c)
			a.settle(c)
			a.mu.Unlock()
			c.Release()
		}
	}
}

func (a *Agent) obey(c *live.Conversation, order live.Order) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.carryOut(c, order)
}

// order has whichever server works on c carry an order out. The caller holds the mutex.
func (a *Agent) order(c *live.Conversation, order live.Order) {
	if !a.carryOut(c, order) {
		c.Forward(order)
	}
}

func (a *Agent) carryOut(c *live.Conversation, order live.Order) bool {
	w := a.workers[c.ID]
	switch {
	case w == nil:
	case order.Stop:
		w.stop(errStopped)
	case order.Compact:
		w.compact = w.compactNow
	case order.Approval != "" && order.Approval == w.approval:
		w.approval = ""
		w.decision <- order.Allow
	}
	return w != nil
}
