package agent

import (
	"context"
	"encoding/json"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/turn"
)

// Cost returns what a revision would do to the next request at place. It changes nothing.
func (a *Agent) Cost(ctx context.Context, c *live.Conversation, place Place, r turn.Revision) (turn.Cost, error) {
	job, _, err := a.jobAt(c, place)
	if err != nil {
		return turn.Cost{}, err
	}
	_, cost, err := a.config.Builder.Consider(ctx, job, r)
	return cost, err
}

// Revise makes a change to the view that the user asks for. A summary is regenerated after Revise has returned.
func (a *Agent) Revise(ctx context.Context, c *live.Conversation, r turn.Revision) error {
	considered := len(c.Log())
	entry, _, err := a.config.Builder.Consider(ctx, a.job(c), r)
	if err != nil {
		return err
	}
	resummarise := func(ctx context.Context) error { return a.config.Builder.Resummarise(ctx, a.job(c), r.Text) }
	return a.whenIdle(c, func() (pending, error) {
		switch {
		case len(c.Log()) != considered:
			return pending{}, errBusy
		case r.Kind == turn.Resummarise:
			return pending{compact: resummarise}, nil
		}
		return pending{}, c.Append(ctx, entry)
	})
}

// Configure changes a conversation's settings. With asDefaults it also saves them as the defaults.
func (a *Agent) Configure(ctx context.Context, c *live.Conversation, changes json.RawMessage, asDefaults bool) error {
	if len(changes) == 0 {
		return chat.Errorf(chat.CodeBadRequest, `Give the settings to change, such as {"keep": 3}.`)
	}
	if _, err := a.Policy(nil).With(changes); err != nil {
		return err
	}
	if asDefaults {
		if err := a.savePolicy(ctx, c, changes); err != nil {
			return err
		}
	}
	return c.Append(ctx, chat.Entry{Kind: chat.KindSettings, Settings: changes})
}
