package turn

import (
	"context"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
)

// warmDelay is the wait before warming. A client that comes straight back has no use for it.
const warmDelay = 200 * time.Millisecond

// Warm schedules a prefill of the next prompt's prefix, unless the engine has that cached, and a save of the slot.
// It returns at once. Any real request preempts the prefill, and the engine keeps what it has read by then.
func (b *Builder) Warm(job Job, p Prompt) {
	b.scheduleSave(job, p.View)
	model := p.View.Model
	billed := model.Estimated || model.Prices.Fresh > 0 // the prompt would be paid for twice
	if billed || !willMissCache(p.View) || !p.Fits() {
		return
	}
	if !chat.Unfinished(p.View.Path) {
		p.Request = job.Request(withRequest(p.View, "")) // a user message changes how earlier replies are rendered
	}
	p.Request.Options = job.promptOptions(nil).With(engine.Options{"max_tokens": 1})
	call := b.newCall(job, p)
	job.addForks(&call, p.View)
	if model.Rollback.NeedsCheckpoint() && !chat.Unfinished(p.View.Path) { // the real request will not be empty
		call.Forks = append(call.Forks, withRequest(p.View, "a").Messages())
	}
	call.Background = true
	b.warming.after(job.ID, warmDelay, func(ctx context.Context) {
		reply, err := b.Client(job).Complete(ctx, call)
		if err == nil { // a failure only leaves the cache cold
			b.Client(job).RecordSpeed(model, reply.Usage)
		}
	})
}

// willMissCache reports whether the next prompt will not extend the cached one: because of an edit, because a recalled
// passage has left the view, or because the template drops a finished turn's reasoning.
func willMissCache(v *window.View) bool {
	if v.Edited() {
		return !v.Shifts()
	}
	if v.RecallLeft() {
		return true
	}
	dropsReasoning := v.Model.Template.LiveReasoning && !v.Model.Template.OldReasoning
	if !dropsReasoning || chat.Unfinished(v.Path) {
		return false
	}
	for i := len(v.Items) - 1; i >= 0 && !v.Items[i].Original.IsRequest(); i-- {
		if v.Items[i].Original.Reasoning != "" {
			return true
		}
	}
	return false
}

// promptOptions returns the job's options that affect the rendered prompt, with more template arguments added.
func (job Job) promptOptions(more engine.Options) engine.Options {
	template, _ := job.Options["chat_template_kwargs"].(map[string]any)
	options := engine.Options{"chat_template_kwargs": engine.Options(template).With(more)}
	if effort := job.Options["reasoning_effort"]; effort != nil { // some templates write it in the system prompt
		options["reasoning_effort"] = effort
	}
	return options
}

// withoutThinking returns promptOptions with thinking turned off. Some templates put that switch early in the prompt,
// where it invalidates the cache. With keepsPrompt, the thinking budget is therefore set to zero instead.
func (job Job) withoutThinking(keepsPrompt bool) engine.Options {
	if !keepsPrompt {
		return job.promptOptions(noThinking())
	}
	return job.promptOptions(nil).With(engine.Options{"thinking_budget_tokens": 0})
}

// AskSideQuestion asks a question, such as for a title, after the cached prompt, so that it evicts nothing.
// Any real request preempts it.
func (b *Builder) AskSideQuestion(
	ctx context.Context, job Job, p Prompt, question string, tokens int,
) (chat.Message, error) {
	p.Request.Messages = p.View.Asking(len(p.View.Items), question)
	p.Request.Options = job.withoutThinking(p.View.Model.Template.EarlySwitch).With(engine.Options{
		"max_tokens":  tokens,
		"temperature": sideTemperature,
	})
	if p.Request.Tools != nil {
		p.Request.Options["tool_choice"] = "none"
	}
	if p.View.Model.Template.Structured {
		p.Request = job.sideRequest(p.View, p.Request.Messages, tokens)
	}
	call := b.newCall(job, p)
	call.Background = true
	sender := sideClient{job: job, view: p.View, client: b.Client(job), model: p.View.Model}
	reply, err := sender.complete(ctx, p.Load.Used+p.View.Count(question), tokens, call)
	job.Charge(ctx, p.View.Model, reply.Usage)
	return reply, err
}
