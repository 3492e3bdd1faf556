package turn

import (
	"context"

	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/summary"
	"precis/internal/engine"
)

// rewrite is a user's request to have a summary written again, from the original messages.
type rewrite struct{ focus string }

// summariser returns the engine for a job's summaries, or nil if its own writes them. A hosted one was chosen for the
// main engine, and gets nothing of a conversation that the user has taken to another.
func (b *Builder) summariser(job Job) *engine.Client {
	if job.Engine != "" && b.Summaries.Service() != "" {
		return nil
	}
	return b.Summaries
}

// summarise has the job's engine, or the one for summaries, write a summary. Except for a rewrite, again is nil.
func (b *Builder) summarise(ctx context.Context, job Job, task ladder.Task, again *rewrite) (ladder.Summary, error) {
	job.Log.Notify(Update{Stage: Compacting})
	sender := sideClient{job: job, view: task.View, client: b.Client(job), model: task.View.Model}
	sender.background = task.Moment == planner.TurnEnd
	if b.summariser(job) != nil {
		model, err := b.Summaries.Model(ctx, "")
		if err != nil {
			return summary.Failed(err), context.Cause(ctx)
		}
		sender.client = b.Summaries
		sender.model = model
	}
	if sender.client == b.Client(job) {
		sender.restore = b.restorer(job, sender.model)
	}
	writer := summary.Writer{
		Task:     task,
		Model:    sender.model,
		Cached:   sender.client == b.Client(job) && again == nil,
		Ask:      sender.ask,
		GiveUp:   engine.ErrYielded,
		Progress: func(read, total int) { job.notifyProgress(&engine.Progress{Read: read, Total: total}) },
	}
	if again != nil {
		writer.Again = true
		writer.Focus = again.focus
	}
	return writer.Write(ctx)
}
