package turn

import (
	"context"
	"encoding/json"
	"errors"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/summary"
	"precis/internal/compact/window"
	"precis/internal/engine"
)

// How our own questions are sampled. Small models loop at no temperature, and invent at their usual one.
const (
	soberTemperature = 0.3
	repeatPenalty    = 1.1
)

// rewrite is a user's wish to have a summary written again, from the original messages.
type rewrite struct{ focus string }

// summarise has the job's engine, or the one for summaries, write a summary. For a first summary, again is nil.
func (b *Builder) summarise(ctx context.Context, job Job, task ladder.Task, again *rewrite) (ladder.Summary, error) {
	job.Log.Tell(News{Stage: Compacting})
	asker := summaryAsker{job: job, task: task, client: b.engine(job), model: task.View.Model}
	if b.Summaries != nil {
		model, err := b.Summaries.Model(ctx, "")
		if err != nil {
			return summary.Failed(err), context.Cause(ctx)
		}
		asker.client = b.Summaries
		asker.model = model
	}
	if asker.client == b.engine(job) {
		asker.restore = b.restorer(job, asker.model)
	}
	writer := summary.Writer{
		Task:     task,
		Model:    asker.model,
		Cached:   asker.client == b.engine(job) && again == nil,
		Ask:      asker.ask,
		GiveUp:   engine.ErrYielded,
		Progress: func(read, total int) { job.tellProgress(&engine.Progress{Read: read, Total: total}) },
	}
	if again != nil {
		writer.Again = true
		writer.Focus = again.focus
	}
	return writer.Write(ctx)
}

// summaryAsker takes a summary's requests to an engine.
type summaryAsker struct {
	job     Job
	task    ladder.Task
	client  *engine.Client
	model   chat.Model
	restore func(engine.Restorer)
	// thought says that the model may have spent an answer on thinking, so the switch must be used whatever it costs.
	thought bool
}

func (a *summaryAsker) ask(ctx context.Context, question summary.Request) (chat.Message, error) {
	request := engine.Request{
		Model:    a.model.Name,
		Messages: question.Messages,
		Tools:    question.Tools,
		Options:  a.options(question),
	}
	if question.OnTop && a.model.Template.Structured {
		request = a.job.question(a.task.View, question.Messages, question.Tokens)
	}
	size, err := a.client.Count(ctx, request)
	if err != nil {
		return chat.Message{}, err
	}
	size += request.Media()*a.model.PerMedia + question.Tokens
	if size > a.model.Window {
		return chat.Message{}, summary.ErrNoFit
	}
	reply, err := a.client.Complete(ctx, engine.Call{
		Request:    request,
		Size:       size,
		Background: a.task.Moment == window.TurnEnd,
		Emit:       func(d engine.Delta) { a.job.tellProgress(d.Progress) },
		Owner:      a.job.ID,
		Restore:    a.restore,
	})
	if overflow := engine.Overflow(err); overflow != nil {
		a.client.RecordWindow(a.model, overflow.Window)
		return reply, summary.ErrNoFit
	}
	if errors.Is(err, engine.ErrMayBeBilled) {
		a.job.Charge(ctx, a.model, reply.Usage)
		return reply, summary.ErrBrokeOff
	}
	if err == nil {
		a.client.RecordSpeed(a.model, reply.Usage)
		a.thought = a.thought || reply.Ending == chat.Cut || reply.Text == ""
	}
	return reply, err
}

// options keeps of the job's options only the template's, which shape the cached prompt.
func (a *summaryAsker) options(question summary.Request) engine.Options {
	keepsPrompt := question.OnTop && a.model.Template.EarlySwitch && !a.thought
	options := a.job.withoutThinking(keepsPrompt).With(engine.Options{
		"max_tokens":     question.Tokens,
		"temperature":    soberTemperature,
		"repeat_penalty": repeatPenalty,
	})
	if question.Choice {
		options = a.choosing(options, question.Schema)
	}
	if a.task.View.Policy.CacheShift {
		options["n_cache_reuse"] = shiftedRun
	}
	if question.Tools != nil {
		options["tool_choice"] = "none"
	}
	return options
}

// choosing adapts options to a question whose answers are choices, which repeat and should not be left to chance.
// A paid service is not held to the schema: its models follow the example, and some services refuse one.
func (a *summaryAsker) choosing(options engine.Options, schema json.RawMessage) engine.Options {
	options["temperature"] = 0
	delete(options, "repeat_penalty")
	if schema != nil && !a.model.Paid {
		format := engine.Options{"name": "answers", "schema": schema}
		options["response_format"] = engine.Options{"type": "json_schema", "json_schema": format}
	}
	return options
}

// noThinking returns the template's arguments for a question of ours.
func noThinking() engine.Options { return engine.Options{"enable_thinking": false} }

func (job Job) tellProgress(progress *engine.Progress) {
	if progress != nil {
		job.Log.Tell(News{Delta: &engine.Delta{Progress: progress}})
	}
}
