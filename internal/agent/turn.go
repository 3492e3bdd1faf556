package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/recall"
	"precis/internal/tool"
	"precis/internal/window"
)

// turn answers the request at the end of the log, with as many steps as the model takes.
func (w *worker) turn(ctx context.Context) error {
	steps := cmp.Or(w.MaxSteps, 1000)
	for range steps {
		reply, err := w.ask(ctx)
		switch {
		case err != nil:
			return err
		case reply.Ending == chat.Cut:
			w.c.Publish(live.Event{Notice: "The reply was cut off where its room ended. Ask the model to go on."})
			return w.end(ctx)
		case len(reply.Calls) == 0:
			return w.end(ctx)
		}
		if err := w.runCalls(ctx, reply.Calls); err != nil {
			return err
		}
	}
	w.c.Publish(live.Event{Notice: fmt.Sprintf("The turn has taken %s, the limit for one. Retry to let it go on.", chat.Plural(steps, "step"))})
	return nil
}

// ask gets the next reply and stores it. Of one that breaks off, it stores what had arrived, and marks it.
func (w *worker) ask(ctx context.Context) (chat.Message, error) {
	w.c.Publish(live.Event{State: live.Thinking})
	w.mu.Lock()
	resumed, job := w.resumed, w.Job(w.c)
	w.resumed = nil
	w.mu.Unlock()
	if resumed != nil { // the engine continues only a reply without reasoning
		job.Options = job.Options.With(engine.Options{"chat_template_kwargs": map[string]any{"enable_thinking": false}})
	}
	reply, answered, err := w.Builder.Audit(ctx, job)
	if !answered && err == nil {
		reply, err = w.Builder.Ask(ctx, job)
	}
	switch {
	case err != nil && reply.Text == "" && reply.Reasoning == "" && len(reply.Calls) == 0:
		return reply, err
	case errors.Is(err, errStopped):
		reply.Ending = chat.Stopped
	case err != nil:
		reply.Ending = chat.Broken
	}
	if resumed == nil {
		return reply, cmp.Or(w.c.Append(ctx, chat.Said(reply)), err)
	}
	begun := resumed.Message
	reply.Text, reply.Reasoning = begun.Text+strings.TrimPrefix(reply.Text, begun.Text), begun.Reasoning // some builds repeat the start
	return reply, cmp.Or(fork(ctx, w.c, resumed.Parent, chat.Said(reply)), err)
}

// end uses the time in which the user reads to make room for the next turn.
func (w *worker) end(ctx context.Context) error {
	prompt, err := w.Builder.Make(ctx, w.Job(w.c), window.TurnEnd)
	if err != nil {
		return err
	}
	w.Builder.Warm(w.Job(w.c), prompt)
	w.name(prompt)
	const lessons = 3
	var texts []string
	for _, item := range prompt.View.Items[max(len(prompt.View.Items)-lessons, 0):] {
		texts = append(texts, item.Original.Text)
	}
	w.Builder.Counters.Learn(ctx, w.Builder.Engines.For(w.c.ID), prompt.View.Model, texts...)
	return nil
}

func (w *worker) runCalls(ctx context.Context, calls []chat.Call) error {
	w.c.Publish(live.Event{State: live.Tool})
	for _, call := range calls {
		call.Arguments = window.AsWritten(call.Arguments)
		var observation chat.Message
		if call.Name == recall.ToolName {
			text, err := w.Builder.Recall(ctx, w.Job(w.c), call)
			observation = tool.Observation(call, text, err)
		} else if err := w.approve(ctx, call); err != nil {
			observation = tool.Observation(call, "", err)
		} else {
			observation = w.Tools.Run(ctx, call)
		}
		if err := w.c.Append(ctx, chat.Said(observation)); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// approve returns nil if call may run, after asking the user if its tool wants that.
// Each question has an id of its own, so that an answer covers exactly the call that was shown.
func (w *worker) approve(ctx context.Context, call chat.Call) error {
	if ctx.Err() != nil || !w.Tools.NeedsApproval(call) {
		return context.Cause(ctx)
	}
	id, decision := rand.Text(), make(chan bool, 1)
	w.question(&live.Approval{ID: id, Call: call}, decision)
	defer w.question(&live.Approval{}, nil)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case allowed := <-decision:
		if !allowed {
			return errors.New("the user did not allow this call; do not try it again, but ask what they want")
		}
		return nil
	}
}

func (w *worker) question(approval *live.Approval, decision chan bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.approval, w.decision = approval.ID, decision
	w.c.Publish(live.Event{Approval: approval})
}
