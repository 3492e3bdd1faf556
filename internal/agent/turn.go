package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/turn"
)

// calibrationMessages is how many of a turn's last messages calibrate the token estimate.
const calibrationMessages = 3

var errRefused = chat.Errorf(chat.CodeRefused,
	"The model or its service refused to answer. Edit your message, or choose another model.")

// turn returns the task that answers the end of the log, with as many steps as the model takes.
// If continues is set, the first step goes on with that reply.
func (w *worker) turn(continues *chat.Entry) task {
	return func(ctx context.Context) error {
		steps := w.agent.config.MaxSteps
		for range steps {
			reply, view, err := w.step(ctx, continues)
			switch {
			case err != nil:
				return err
			case reply.Ending == chat.Cut:
				w.c.Publish(live.Event{Notice: "The reply reached the token limit. Ask the model to go on."})
				return w.finish(ctx)
			case reply.Ending == chat.Refused:
				return errRefused
			case len(reply.Calls) == 0:
				return w.finish(ctx)
			}
			if err := w.runCalls(ctx, view, reply.Calls); err != nil {
				return err
			}
			continues = nil
		}
		const notice = "The turn has taken %s, the limit for one. Retry to let it go on."
		w.c.Publish(live.Event{Notice: fmt.Sprintf(notice, chat.Plural(steps, "step"))})
		return nil
	}
}

// step gets the next reply and stores it. If the reply breaks off, it stores the part that arrived, marked as such.
// The view is the one that the model answered.
func (w *worker) step(ctx context.Context, continues *chat.Entry) (reply chat.Message, view *window.View, err error) {
	w.c.Publish(live.Event{State: live.Thinking})
	if continues != nil {
		w.c.Publish(live.Event{Delta: &live.Delta{Continues: continues.Seq}})
	}
	defer w.saveArriving(ctx)()
	job := w.agent.job(w.c)
	job.Sending = func(p turn.Prompt) { view = p.View }
	reply, err = w.ask(ctx, job, continues != nil)
	switch {
	case err == nil:
	case reply.Text == "" && reply.Reasoning == "" && len(reply.Calls) == 0:
		return reply, view, err
	case errors.Is(err, errStopped):
		reply.Ending = chat.Stopped
	default:
		reply.Ending = chat.Broken
	}
	return reply, view, cmp.Or(storeReply(ctx, w.c, reply, continues), err)
}

func (w *worker) ask(ctx context.Context, job turn.Job, continuing bool) (chat.Message, error) {
	if continuing { // the engine continues only a reply without reasoning
		job.Options = job.Options.With(engine.Options{"chat_template_kwargs": map[string]any{"enable_thinking": false}})
	}
	reply, err := w.agent.config.Builder.Ask(ctx, job)
	if errors.Is(err, errStopped) && chat.ProgressOf(w.c.Path()).AwaitsParts() {
		// Without the entry the reading goes on when the page is next opened, which is no great harm.
		_ = w.c.Append(context.WithoutCancel(ctx), chat.Entry{Kind: chat.KindPause})
		w.c.Publish(live.Event{Notice: "You stopped the reading. What has been read is kept, in case you go on."})
	}
	return reply, err
}

// finish uses the time in which the user reads to make room for the next turn.
func (w *worker) finish(ctx context.Context) error {
	config := &w.agent.config
	job := w.agent.job(w.c)
	built, err := config.Builder.Compact(ctx, job, planner.TurnEnd)
	if err != nil {
		return err
	}
	config.Builder.Warm(job, built)
	w.agent.titleSoon(w.c, job, built)

	items := built.View.Items
	var texts []string
	for _, item := range items[max(len(items)-calibrationMessages, 0):] {
		texts = append(texts, item.Original.Text)
	}
	config.Counters.Learn(ctx, config.Builder.Client(job), built.View.Model, texts...)
	return nil
}
