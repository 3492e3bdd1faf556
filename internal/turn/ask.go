package turn

import (
	"context"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/window"
	"precis/internal/engine"
)

// Ask makes room, sends the view, and returns the model's reply, which it does not store.
// If the engine refuses the prompt as too large, Ask learns from the refusal, shrinks the view, and tries once more.
// With an error, the reply holds whatever had arrived.
// If the engine fails before the reply has begun, another takes over.
func (b *Builder) Ask(ctx context.Context, job Job) (reply chat.Message, err error) {
	b.Engines.WithFailover(job.ID, func() bool {
		reply, err = b.ask(ctx, job)
		return engine.SafeToRetry(reply, err)
	})
	return reply, err
}

func (b *Builder) ask(ctx context.Context, job Job) (chat.Message, error) {
	prompt, err := b.Prepare(ctx, job)
	if err != nil {
		return chat.Message{}, err
	}
	reply, err := b.send(ctx, job, prompt)
	overflow := engine.Overflow(err)
	if overflow == nil {
		return reply, err
	}
	prompt, err = b.rescue(ctx, job, prompt, overflow)
	if err != nil {
		return chat.Message{}, err
	}
	return b.send(ctx, job, prompt)
}

func (b *Builder) send(ctx context.Context, job Job, p Prompt) (chat.Message, error) {
	job.Log.Tell(News{Stage: Thinking})
	b.show(ctx, job, p.Prompt)
	if job.Sending != nil {
		job.Sending(p)
	}
	call := b.call(job, p)
	job.fork(&call, p.View)
	bare := bareCall{tools: job.bareTools(p), pass: job.Relay}
	if job.Relay != nil {
		call.Relay = bare.relay
	}
	call.Emit = func(d engine.Delta) { job.Log.Tell(News{Delta: &d}) }
	call.Options = withinWindow(call.Options, p)
	reply, err := b.engine(job).Complete(ctx, call)
	if err == nil {
		reply, err = bare.end(reply)
	} else {
		_ = bare.release() // the first error is the one to report
	}
	if reply.Usage != nil {
		b.learn(job, p, reply.Usage)
	}
	isStored := !job.Setup.Proxied && (reply.Text+reply.Reasoning != "" || reply.Calls != nil) // even if it broke off
	if err != nil && !isStored {
		job.Charge(ctx, p.View.Model, reply.Usage)
	}
	return reply, err
}

// shiftedRun is the fewest tokens in a stretch of cache that the engine is asked to shift. What the template and a
// header put between two masked observations must be at least as long.
const shiftedRun = 12

func (b *Builder) call(job Job, p Prompt) engine.Call {
	call := engine.Call{
		Request: p.Request,
		Size:    p.Load.Used + p.View.Reserve(p.Load.Fixed()),
		Owner:   job.ID,
		Edited:  p.View.Edited(),
		Restore: b.restorer(job, p.View.Model),
	}
	if p.View.Policy.CacheShift {
		call.Options = engine.Options{"n_cache_reuse": shiftedRun}.With(call.Options)
	}
	return call
}

// fork tells a call where later prompts will differ from it, unless the engine can go back anywhere. Until that is
// known it costs nothing to do so, and it is how the engine shows it.
func (job Job) fork(call *engine.Call, view *window.View) {
	model := &view.Model
	if model.Estimated || model.Rollback == chat.Anywhere {
		return
	}
	if fork := view.Fork(); fork != nil {
		call.Forks = append(call.Forks, fork)
		call.Resumes = view.Resumes()
	}
	if job.Passing != "" && model.Rollback.NeedsCheckpoint() {
		call.Forks = append(call.Forks, view.Messages())
	}
}

// learn tells the engine's client what its account of a prompt shows.
func (b *Builder) learn(job Job, p Prompt, usage *chat.Usage) {
	model := p.View.Model
	b.engine(job).RecordSpeed(model, usage)
	if media := p.Request.Media(); media > 0 {
		b.engine(job).RecordMediaTokens(model, model.PerMedia+(usage.Prompt-p.Load.Used)/media)
	}
	if p.View.Shifts() && p.View.Edited() {
		expected := p.View.Gauge(p.Load).Cached - p.View.Unanswered().Unscaled()
		b.engine(job).RecordShift(model, usage.Cached >= expected/2) // one that cannot shift keeps far less
	}
}

func (b *Builder) rescue(ctx context.Context, job Job, refused Prompt, overflow *engine.APIError) (Prompt, error) {
	b.engine(job).RecordWindow(refused.View.Model, overflow.Window)
	return b.run(ctx, job, func(l *ladder.Ladder, view *window.View) (ladder.Prompt, error) {
		return l.Rescue(ctx, view, overflow.Prompt)
	})
}
