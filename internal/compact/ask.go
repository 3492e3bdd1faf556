package compact

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/llama"
	"precis/internal/window"
)

// Ask makes room, sends the view, and returns the model's reply, which it does not store.
// If the engine refuses the prompt as too large, Ask learns from the refusal, shrinks the view, and tries once more.
// With an error, the reply holds whatever had arrived.
// If the engine fails before the reply has begun, another takes over.
func (r *Room) Ask(ctx context.Context, job Job) (reply chat.Message, err error) {
	r.Engines.Try(job.ID, func() bool {
		reply, err = r.ask(ctx, job)
		return err != nil && reply.Text+reply.Reasoning == "" && reply.Calls == nil
	})
	return reply, err
}

func (r *Room) ask(ctx context.Context, job Job) (chat.Message, error) {
	prompt, err := r.Prepare(ctx, job)
	if err != nil {
		return chat.Message{}, err
	}
	reply, err := r.send(ctx, job, prompt)
	overflow := llama.Overflow(err)
	if overflow == nil {
		return reply, err
	}
	if prompt, err = r.rescue(ctx, job, prompt, overflow); err != nil {
		return chat.Message{}, err
	}
	return r.send(ctx, job, prompt)
}

func (r *Room) send(ctx context.Context, job Job, p Prompt) (chat.Message, error) {
	job.Log.Publish(live.Event{State: live.Thinking})
	r.show(ctx, job, p, nil)
	if job.Sending != nil {
		job.Sending(p)
	}
	call := job.call(p)
	call.Relay, call.Emit = job.Relay, func(d llama.Delta) { job.Log.Publish(live.Event{Delta: &d}) }
	if call.Options["max_completion_tokens"] == nil && !p.View.Model.Estimated { // a service has its own, lower limit
		// An engine that shifts its context would go on past the window, and silently forget the prompt.
		call.Options = llama.Options{"max_tokens": p.View.Model.Window - p.Load.Used}.With(call.Options)
	}
	reply, err := r.engine(job).Complete(ctx, call)
	if reply.Usage != nil {
		r.learn(job, p, reply.Usage)
	}
	return reply, err
}

// shiftedRun is the fewest tokens in a stretch of cache that the engine is asked to shift. What the template and a
// header put between two masked observations must be at least as long.
const shiftedRun = 12

func (job Job) call(p Prompt) llama.Call {
	call := llama.Call{Request: p.Request, Size: p.Load.Used + p.View.Reserve(p.Load.Fixed()), Owner: job.ID, Edited: p.View.Edited()}
	if p.View.Policy.CacheShift {
		call.Options = llama.Options{"n_cache_reuse": shiftedRun}.With(call.Options)
	}
	return call
}

// learn tells the engine's client what its account of a prompt shows.
func (r *Room) learn(job Job, p Prompt, usage *chat.Usage) {
	model := p.View.Model
	r.engine(job).Time(model, usage)
	if media := p.Request.Media(); media > 0 {
		r.engine(job).Charged(model, model.PerMedia+(usage.Prompt-p.Load.Used)/media)
	}
	if p.View.Shifts() && p.View.Edited() {
		r.engine(job).Shifted(model, usage.Cached >= (p.View.Gauge(p.Load).Cached-p.View.Unread())/2)
	}
}

func (r *Room) rescue(ctx context.Context, job Job, refused Prompt, overflow *llama.Refusal) (Prompt, error) {
	r.engine(job).Narrow(refused.View.Model, overflow.Window)
	view, err := r.View(ctx, job)
	if err != nil {
		return refused, err
	}
	prompt, err := r.measure(ctx, job, view)
	if err != nil {
		return refused, err
	}
	prompt.Load.Used = max(prompt.Load.Used, overflow.Prompt)
	return r.descend(ctx, job, prompt, window.Rescue)
}
