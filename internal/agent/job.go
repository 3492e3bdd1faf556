package agent

import (
	"cmp"
	"context"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/internal/turn"
	"precis/internal/turn/embedder"
	"precis/internal/turn/settings"
)

// job returns the turn.Job of the conversation's active branch.
func (a *Agent) job(c *live.Conversation) turn.Job { return a.jobOn(c, c) }

func (a *Agent) jobOn(c *live.Conversation, branch turn.Log) turn.Job {
	defaults, _ := a.config.Defaults.Policy()
	job := turn.Job{ID: c.ID, Log: branch, Policy: defaults, Project: turn.OwnProject}
	own := chat.SetupOf(branch.Path())
	job.Engine, job.Model = own.Engine, own.Model
	if own.Proxied {
		job.Setup = own
		if own.Tools != nil {
			job.ServerTools = turn.AllServerTools()
		}
		return job
	}
	job.Setup = chat.Setup{System: cmp.Or(own.System, a.System()), Tools: a.schemas}
	job.ServerTools = turn.AllServerTools()
	job.WholeLog = c.Log()
	job.Options = engine.Options{}
	for _, sampling := range []map[string]float64{a.config.Defaults.Setup().Sampling, own.Sampling} {
		for name, value := range sampling {
			job.Options[name] = value
		}
	}
	return job
}

// ToolNames lists the tools that the model may call.
func (a *Agent) ToolNames() []string { return a.config.Tools.Names() }

// Policy returns the settings that hold at the end of path.
func (a *Agent) Policy(path []chat.Entry) window.Policy {
	defaults, _ := a.config.Defaults.Policy()
	policy, _ := settings.Layers{Base: defaults, Conversation: path}.Policy() // only a layer of JSON can be wrong
	return policy
}

// View returns what the model sees of c.
func (a *Agent) View(ctx context.Context, c *live.Conversation) (*window.View, error) {
	return a.config.Builder.View(ctx, a.job(c))
}

// ViewOf is View for the branch through the entry numbered seq.
func (a *Agent) ViewOf(ctx context.Context, c *live.Conversation, seq int) (*window.View, error) {
	job, _, err := a.jobAt(c, Place{Branch: seq})
	if err != nil {
		return nil, err
	}
	return a.config.Builder.View(ctx, job)
}

// NextRequest returns what the engine would get next.
func (a *Agent) NextRequest(ctx context.Context, c *live.Conversation) (engine.Request, error) {
	job := a.job(c)
	view, err := a.config.Builder.View(ctx, job)
	if err != nil {
		return engine.Request{}, err
	}
	return job.Request(view), nil
}

// Gauge returns the running turn's last gauge, if that still holds, or else counts.
func (a *Agent) Gauge(ctx context.Context, c *live.Conversation) (*frame.Gauge, error) {
	if now := c.Snapshot(); now.State != live.Idle && now.Gauge != nil && !c.Outdates(now.Gauge) {
		return now.Gauge, nil
	}
	return a.count(ctx, c)
}

func (a *Agent) count(ctx context.Context, c *live.Conversation) (*frame.Gauge, error) {
	gauge, err := a.config.Builder.Gauge(ctx, a.job(c))
	if err != nil {
		return nil, err
	}
	return live.GaugeOf(gauge), nil
}

// Embedder returns whether passages are recalled by meaning now.
func (a *Agent) Embedder() embedder.State { return a.config.Builder.Embedder.State() }
