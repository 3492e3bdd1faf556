package turn

import (
	"context"

	"precis/internal/chat"
	"precis/internal/compact/catalogue"
	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/engine"
)

// Ask reads what documents it must, makes room, sends the view, and returns the model's reply, which it does not
// store. With an error, the reply holds whatever had arrived.
//
// If the engine rejects the prompt as too large, Ask records the real window, shrinks the view, and retries once.
// If the engine fails before the reply has begun, the job fails over to another replica.
func (b *Builder) Ask(ctx context.Context, job Job) (reply chat.Message, err error) {
	b.pool(job).WithFailover(job.ID, func() bool {
		reply, err = b.askWithMedia(ctx, job)
		return engine.SafeToRetry(reply, err)
	})
	return reply, err
}

func (b *Builder) ask(ctx context.Context, job Job) (chat.Message, error) {
	said, answered, err := b.readDocuments(ctx, job)
	if answered || err != nil {
		return said, err
	}
	reply, err := b.askModel(ctx, job)
	reply.Text = said.Text + reply.Text
	return reply, err
}

func (b *Builder) askModel(ctx context.Context, job Job) (chat.Message, error) {
	prompt, err := b.Prepare(ctx, job)
	if err != nil {
		return chat.Message{}, err
	}
	reply, err := b.send(ctx, job, prompt)
	overflow := engine.Overflow(err)
	if overflow == nil {
		return reply, err
	}
	b.Client(job).RecordWindow(prompt.View.Model, overflow.Window)
	prompt, err = b.run(ctx, job, func(l *ladder.Ladder, view *window.View) (ladder.Prompt, error) {
		return l.Rescue(ctx, view, overflow.Prompt)
	})
	if err != nil {
		return chat.Message{}, err
	}
	return b.send(ctx, job, prompt)
}

func (b *Builder) send(ctx context.Context, job Job, p Prompt) (chat.Message, error) {
	job.Log.Notify(Update{Stage: Thinking})
	b.notifyGauge(ctx, job, p.Prompt)
	if job.Sending != nil {
		job.Sending(p)
	}
	call := b.newCall(job, p)
	job.addForks(&call, p.View)
	bare := bareCall{tools: job.bareTools(p), pass: job.Relay}
	if job.Relay != nil {
		call.Relay = bare.relay
	}
	call.Heard = job.Heard
	call.Emit = func(d engine.Delta) { job.Log.Notify(Update{Delta: &d}) }
	call.Options = capReplyLimit(call.Options, p)
	reply, err := b.Client(job).Complete(ctx, call)
	if err == nil {
		reply, err = bare.end(reply)
	} else {
		_ = bare.release() // the first error is the one to report
	}
	reply.Calls = catalogue.Unwrapped(p.View.Deferral, reply.Calls)
	reply.Service = p.View.Model.Service
	if reply.Usage != nil {
		b.recordUsage(job, p, reply.Usage)
	}
	// The chat stores a partial reply, with its usage. The proxy does not.
	isStored := !job.Setup.Proxied && (reply.Text+reply.Reasoning != "" || reply.Calls != nil)
	if err != nil && !isStored {
		job.Charge(ctx, p.View.Model, reply.Usage)
	}
	return reply, err
}

// minShiftChunk is n_cache_reuse: the shortest run of cached tokens that the engine is asked to shift. It must not
// exceed what the template and a header put between two masked observations.
const minShiftChunk = 12

func (b *Builder) newCall(job Job, p Prompt) engine.Call {
	call := engine.Call{
		Request: p.Request,
		Size:    p.Load.Used + p.View.Reserve(p.Load.Fixed()),
		Owner:   job.ID,
		Edited:  p.View.Edited(),
		Restore: b.restorer(job, p.View.Model),
	}
	if p.View.Policy.CacheShift {
		call.Options = engine.Options{"n_cache_reuse": minShiftChunk}.With(call.Options)
	}
	return call
}

// addForks tells a call where later prompts will diverge from it, so that the engine makes checkpoints there. A model
// whose cache can roll back anywhere needs none. While that is unknown, forks cost nothing and reveal it.
func (job Job) addForks(call *engine.Call, view *window.View) {
	model := &view.Model
	if model.Estimated || model.Rollback == chat.Anywhere {
		return
	}
	if fork := view.CheckpointPrefix(); fork != nil {
		call.Forks = append(call.Forks, fork)
		call.Resumes = planner.CountedOnCheckpoint(view)
	}
	if job.EphemeralText != "" && model.Rollback.NeedsCheckpoint() {
		call.Forks = append(call.Forks, view.Messages())
	}
}

// recordUsage updates the model's measured speed, cost of a picture, and ability to shift its cache.
func (b *Builder) recordUsage(job Job, p Prompt, usage *chat.Usage) {
	model := p.View.Model
	b.Client(job).RecordSpeed(model, usage)
	if media := p.Request.Media(); media > 0 {
		b.Client(job).RecordMediaTokens(model, model.PerMedia+(usage.Prompt-p.Load.Used)/media)
	}
	if p.View.Shifts() && p.View.Edited() {
		expected := p.View.Gauge(p.Load).Cached - p.View.Unanswered().Unscaled()
		b.Client(job).RecordShift(model, usage.Cached >= expected/2) // one that cannot shift keeps far less
	}
}
