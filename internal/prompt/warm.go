package prompt

import (
	"context"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/window"
)

// warmDelay is the wait before warming. A client that comes straight back has no use for it.
const warmDelay = 200 * time.Millisecond

// Warm has an idle engine read what the next request will start with, if that is not what it has cached.
// It returns at once. The reading gives way to any real request, and the engine keeps what it has read by then.
func (b *Builder) Warm(job Job, p Prompt) {
	if model := &p.View.Model; !cold(p.View) || !p.fits() || model.Estimated || model.Prices.Fresh > 0 { // it would be paid for twice
		return
	}
	if !chat.Unfinished(p.View.Path) {
		p.Request = job.Request(p.View.With(chat.Said(chat.Message{Role: chat.User}))) // a request changes how replies are rendered
	}
	p.Request.Options = shaping(job, nil).With(engine.Options{"max_tokens": 1})
	call := job.call(p)
	call.Background = true
	b.mu.Lock()
	defer b.mu.Unlock()
	remember(&b.warming, job.ID, time.AfterFunc(warmDelay, func() {
		b.dropWarming(job)
		if reply, err := b.engine(job).Complete(context.Background(), call); err == nil { // a failure only leaves the cache cold
			b.engine(job).Time(p.View.Model, reply.Usage)
		}
	}))
}

// cold reports whether the next prompt will differ from the cached one before its end: after an edit, or because
// the template drops a finished turn's reasoning.
func cold(v *window.View) bool {
	if v.Edited() {
		return !v.Shifts()
	}
	if t := &v.Model.Template; !t.LiveReasoning || t.OldReasoning || chat.Unfinished(v.Path) {
		return false
	}
	for i := len(v.Items) - 1; i >= 0 && !v.Items[i].Original.IsRequest(); i-- {
		if v.Items[i].Original.Reasoning != "" {
			return true
		}
	}
	return false
}

func (b *Builder) dropWarming(job Job) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if timer := b.warming[job.ID]; timer != nil {
		timer.Stop()
		delete(b.warming, job.ID)
	}
}

// shaping returns those of a job's options that shape the cached prompt, with more arguments for the template.
func shaping(job Job, more engine.Options) engine.Options {
	template, _ := job.Options["chat_template_kwargs"].(map[string]any)
	options := engine.Options{"chat_template_kwargs": engine.Options(template).With(more)}
	if effort := job.Options["reasoning_effort"]; effort != nil { // some templates write it in the system prompt
		options["reasoning_effort"] = effort
	}
	return options
}

// Aside asks a side question on top of the cached prompt, so that it evicts nothing, and gives way to any real request.
func (b *Builder) Aside(ctx context.Context, job Job, p Prompt, question string, tokens int) (chat.Message, error) {
	p.Request.Messages = p.View.Asking(len(p.View.Items), question)
	p.Request.Options = engine.Options{"max_tokens": tokens, "temperature": 0.3, "chat_template_kwargs": engine.Options{"enable_thinking": false}}
	if p.Request.Tools != nil {
		p.Request.Options["tool_choice"] = "none"
	}
	call := job.call(p)
	call.Background = true
	return b.engine(job).Complete(ctx, call)
}

// Close ends the warming that is still to come.
func (b *Builder) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, timer := range b.warming {
		timer.Stop()
	}
}
