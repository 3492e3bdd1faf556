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

// Warm has an idle engine read what the next request will start with, if that is not what it has cached.
// It then has that saved, where the engine can. It returns at once.
// The reading gives way to any real request, and the engine keeps what it has read by then.
func (b *Builder) Warm(job Job, p Prompt) {
	b.saveSoon(job, p.View)
	model := p.View.Model
	billed := model.Estimated || model.Prices.Fresh > 0 // the prompt would be paid for twice
	if billed || !cold(p.View) || !p.Fits() {
		return
	}
	if !chat.Unfinished(p.View.Path) {
		p.Request = job.Request(withRequest(p.View, "")) // a request changes how replies are rendered
	}
	p.Request.Options = job.shaping(nil).With(engine.Options{"max_tokens": 1})
	call := b.call(job, p)
	job.fork(&call, p.View)
	if model.Rollback.NeedsCheckpoint() && !chat.Unfinished(p.View.Path) { // the real request will not be empty
		call.Forks = append(call.Forks, withRequest(p.View, "a").Messages())
	}
	call.Background = true
	b.warming.after(job.ID, warmDelay, func(ctx context.Context) {
		reply, err := b.engine(job).Complete(ctx, call)
		if err == nil { // a failure only leaves the cache cold
			b.engine(job).RecordSpeed(model, reply.Usage)
		}
	})
}

// cold reports whether the next prompt will differ from the cached one before its end: after an edit, because a
// recall has left, or because the template drops a finished turn's reasoning.
func cold(v *window.View) bool {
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

// shaping returns those of a job's options that shape the cached prompt, with more arguments for the template.
func (job Job) shaping(more engine.Options) engine.Options {
	template, _ := job.Options["chat_template_kwargs"].(map[string]any)
	options := engine.Options{"chat_template_kwargs": engine.Options(template).With(more)}
	if effort := job.Options["reasoning_effort"]; effort != nil { // some templates write it in the system prompt
		options["reasoning_effort"] = effort
	}
	return options
}

// withoutThinking returns the options that shape the cached prompt, and that ask for an answer at once. Where the
// template's switch would void the cache, the prompt stays as it is, and the engine ends any thought as it begins.
func (job Job) withoutThinking(keepsPrompt bool) engine.Options {
	if !keepsPrompt {
		return job.shaping(noThinking())
	}
	return job.shaping(nil).With(engine.Options{"thinking_budget_tokens": 0})
}

// Aside asks a side question on top of the cached prompt, so that it evicts nothing, and gives way to any real request.
func (b *Builder) Aside(ctx context.Context, job Job, p Prompt, question string, tokens int) (chat.Message, error) {
	p.Request.Messages = p.View.Asking(len(p.View.Items), question)
	p.Request.Options = job.withoutThinking(p.View.Model.Template.EarlySwitch).With(engine.Options{
		"max_tokens":  tokens,
		"temperature": soberTemperature,
	})
	if p.Request.Tools != nil {
		p.Request.Options["tool_choice"] = "none"
	}
	if p.View.Model.Template.Structured {
		p.Request = job.question(p.View, p.Request.Messages, tokens)
	}
	call := b.call(job, p)
	call.Background = true
	reply, err := b.engine(job).Complete(ctx, call)
	job.Charge(ctx, p.View.Model, reply.Usage)
	return reply, err
}
