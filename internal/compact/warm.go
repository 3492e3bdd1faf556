package compact

import (
	"context"
	"time"

	"precis/internal/chat"
	"precis/internal/llama"
	"precis/internal/window"
)

// warmDelay is the wait before warming. A client that comes straight back has no use for it.
const warmDelay = 200 * time.Millisecond

// Warm has an idle engine read what the next request will start with, if that is not what it has cached.
// It returns at once. The reading gives way to any real request, and the engine keeps what it has read by then.
func (r *Room) Warm(job Job, p Prompt) {
	if model := &p.View.Model; !cold(p.View) || !p.fits() || model.Estimated || model.Prices.Fresh > 0 { // it would be paid for twice
		return
	}
	if !chat.Unfinished(p.View.Path) {
		p.Request = job.Request(p.View.With(chat.Said(chat.Message{Role: chat.User}))) // a request changes how replies are rendered
	}
	p.Request.Options = shaping(job, nil).With(llama.Options{"max_tokens": 1})
	call := job.call(p)
	call.Background = true
	r.mu.Lock()
	defer r.mu.Unlock()
	remember(&r.warming, job.ID, time.AfterFunc(warmDelay, func() {
		r.dropWarming(job)
		if reply, err := r.engine(job).Complete(context.Background(), call); err == nil { // a failure only leaves the cache cold
			r.engine(job).Time(p.View.Model, reply.Usage)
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

func (r *Room) dropWarming(job Job) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if timer := r.warming[job.ID]; timer != nil {
		timer.Stop()
		delete(r.warming, job.ID)
	}
}

// shaping returns those of a job's options that shape the cached prompt, with more arguments for the template.
func shaping(job Job, more llama.Options) llama.Options {
	template, _ := job.Options["chat_template_kwargs"].(map[string]any)
	options := llama.Options{"chat_template_kwargs": llama.Options(template).With(more)}
	if effort := job.Options["reasoning_effort"]; effort != nil { // some templates write it in the system prompt
		options["reasoning_effort"] = effort
	}
	return options
}

// Aside asks a side question on top of the cached prompt, so that it evicts nothing, and gives way to any real request.
func (r *Room) Aside(ctx context.Context, job Job, p Prompt, question string, tokens int) (chat.Message, error) {
	p.Request.Messages = p.View.Asking(len(p.View.Items), question)
	p.Request.Options = llama.Options{"max_tokens": tokens, "temperature": 0.3, "chat_template_kwargs": llama.Options{"enable_thinking": false}}
	if p.Request.Tools != nil {
		p.Request.Options["tool_choice"] = "none"
	}
	call := job.call(p)
	call.Background = true
	return r.engine(job).Complete(ctx, call)
}
