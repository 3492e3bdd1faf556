package agent

import (
	"context"
	"crypto/rand"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/live"
)

// approval is a tool call that waits for the user's permission. Each has a random id, so that an answer applies only to
// the call that was shown.
type approval struct {
	id     string
	answer chan bool // buffered, so that answering never blocks
}

// runCalls stores a result for each call, even once the turn has been stopped: a call must not be left without one.
func (w *worker) runCalls(ctx context.Context, view *window.View, calls []chat.Call) error {
	w.c.Publish(live.Event{State: live.Tool})
	for _, call := range calls {
		call.Arguments = window.AsWritten(call.Arguments)
		result := w.runCall(ctx, view, call)
		if err := w.c.Append(ctx, chat.Said(result)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func (w *worker) runCall(ctx context.Context, view *window.View, call chat.Call) chat.Message {
	config := &w.agent.config
	if served := config.Builder.Serve(ctx, w.agent.job(w.c), view, call); served != nil {
		return tool.Observation(call, served.Text, served.Err)
	}
	plan, err := config.Tools.Plan(call)
	if err == nil {
		err = w.approve(ctx, call, plan.Rewrite)
	}
	if err != nil {
		return tool.Observation(call, "", err)
	}
	return plan.Run(ctx)
}

// approve returns nil if call may run, after asking the user if its tool wants that.
func (w *worker) approve(ctx context.Context, call chat.Call, rewrite *chat.Rewrite) error {
	if ctx.Err() != nil || !w.agent.config.Tools.NeedsApproval(call) {
		return context.Cause(ctx)
	}
	q := approval{id: rand.Text(), answer: make(chan bool, 1)}
	w.setApproval(q, call, rewrite)
	defer w.setApproval(approval{}, chat.Call{}, nil)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case allowed := <-q.answer:
		if !allowed {
			return chat.ErrDenied
		}
		return nil
	}
}

// setApproval makes q the open approval, and shows it to the user. The zero approval clears it.
func (w *worker) setApproval(q approval, call chat.Call, rewrite *chat.Rewrite) {
	w.agent.mu.Lock()
	w.approval = q
	w.agent.mu.Unlock()
	w.c.Publish(live.Event{Approval: &live.Approval{ID: q.id, Call: call, Rewrite: rewrite}})
}
