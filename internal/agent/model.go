package agent

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/turn"
	"precis/internal/turn/settings"
)

// SetUp changes a conversation's system prompt, model or sampling, as settings.ChangeSetup does. The model may be of
// any engine. If that is a hosted one, nothing goes there until Allow.
func (a *Agent) SetUp(ctx context.Context, c *live.Conversation, changes json.RawMessage) error {
	setup, err := settings.ChangeSetup(chat.SetupOf(c.Path()), changes)
	if err != nil {
		return err
	}
	var given struct{ Model *string }
	if _ = json.Unmarshal(changes, &given); given.Model == nil { // they have been read before
		return c.Append(ctx, chat.Entry{Kind: chat.KindSetup, Setup: &setup})
	}
	choice, err := a.config.Engines.Find(ctx, setup.Model)
	if err != nil {
		return err
	}
	setup.Engine, setup.Model = choice.Engine, choice.Model
	return a.changeModel(ctx, c, setup)
}

// Allow lets a conversation go to the hosted service that its model is at. The user must name that service, in case the
// model has been changed since they were asked.
func (a *Agent) Allow(ctx context.Context, c *live.Conversation, service string) error {
	switch awaited, err := a.AwaitsConsent(ctx, c); awaited {
	case "":
		return err
	case service:
		setup := chat.SetupOf(c.Path())
		setup.Allowed = append(slices.Clip(setup.Allowed), service)
		return a.changeModel(ctx, c, setup)
	default:
		return chat.Errorf(chat.CodeBadRequest, "This chat would go to %s. To allow that, name it.", awaited)
	}
}

// AwaitsConsent returns the hosted service that the user must allow before the conversation can go on, or "".
func (a *Agent) AwaitsConsent(ctx context.Context, c *live.Conversation) (string, error) {
	return a.config.Builder.AwaitsConsent(ctx, a.job(c))
}

// changeModel stores a setup. So that the gauge is right at once, it also gives a larger window what a smaller one had
// hidden. The next request does that too, and so reports an engine that is down.
func (a *Agent) changeModel(ctx context.Context, c *live.Conversation, setup chat.Setup) error {
	if err := c.Append(ctx, chat.Entry{Kind: chat.KindSetup, Setup: &setup}); err != nil {
		return err
	}
	hasEdits := slices.ContainsFunc(c.Path(), func(e chat.Entry) bool { return e.ForWindow > 0 })
	if hasEdits && c.Snapshot().State == live.Idle {
		ctx, cancel := context.WithTimeout(ctx, refitWait)
		defer cancel()
		_, _ = a.config.Builder.Refit(ctx, a.job(c))
	}
	return nil
}

// refitWait is how long a change of model waits for the new one's engine.
const refitWait = 3 * time.Second

// ServiceOf returns the hosted service that would get the prompts or summaries of a conversation, or "".
func (a *Agent) ServiceOf(setup chat.Setup) string {
	return a.config.Builder.Service(turn.Job{Engine: setup.Engine})
}
