package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/prompt"
)

// Revise makes a change that the user asks for, and returns what it costs. If dry, it only returns that.
// A summary is regenerated after Revise has returned.
func (a *Agent) Revise(ctx context.Context, c *live.Conversation, r prompt.Revision, dry bool) (prompt.Cost, error) {
	seq := len(c.Log())
	entry, cost, err := a.Builder.Consider(ctx, a.Job(c), r)
	if err != nil || dry {
		return cost, err
	}
	return cost, a.idle(c, func() error {
		if len(c.Log()) != seq {
			return errBusy
		} else if r.Kind == prompt.Resummarise {
			return nil
		}
		return c.Append(ctx, entry)
	}, func(w *worker) {
		if r.Kind == prompt.Resummarise {
			w.compact = func(ctx context.Context) error { return a.Builder.Resummarise(ctx, a.Job(c), r.Text) }
		}
	})
}

// Configure changes a conversation's settings, and with asDefaults those of all that have none of their own.
func (a *Agent) Configure(ctx context.Context, c *live.Conversation, changes json.RawMessage, asDefaults bool) error {
	if len(changes) == 0 {
		return chat.Errorf(chat.CodeBadRequest, `Give the settings to change, such as {"keep": 3}.`)
	}
	if _, err := a.Job(c).Policy.With(changes); err != nil {
		return err
	}
	if asDefaults {
		if err := a.Defaults.Change(ctx, changes); err != nil {
			return err
		}
	}
	return c.Append(ctx, chat.Entry{Kind: chat.KindSettings, Settings: changes})
}

// SetUp changes a conversation's system prompt, model or sampling. Each member of changes, a JSON object, replaces
// that setting, and an empty one brings back the default. The view is refitted to a new model at the next request.
func (a *Agent) SetUp(ctx context.Context, c *live.Conversation, changes json.RawMessage) error {
	var setup chat.Setup
	if last := chat.LastSetup(c.Path()); last != nil {
		setup = *last.Setup
	}
	setup, err := changed(setup, changes)
	if err != nil {
		return err
	}
	return c.Append(ctx, chat.Entry{Kind: chat.KindSetup, Setup: &setup})
}

func changed(setup chat.Setup, changes json.RawMessage) (chat.Setup, error) {
	var sampling map[string]float64
	decoder := json.NewDecoder(bytes.NewReader(changes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&struct {
		System, Model *string
		Sampling      *map[string]float64
	}{&setup.System, &setup.Model, &sampling}); err != nil {
		return setup, chat.Errorf(chat.CodeBadRequest, `The setup cannot be read (%v). Give any of {"system": "…", "model": "…", "sampling": {"temperature": 0.5}}.`, err)
	}
	for name, value := range sampling {
		if !slices.Contains(chat.Samplers, name) || value < 0 {
			return setup, chat.Errorf(chat.CodeBadRequest, "Sampling cannot have %q of %v. Give a number from 0 for any of %s.", chat.Line(name, 40), value, strings.Join(chat.Samplers, ", "))
		}
	}
	if sampling != nil {
		setup.Sampling = sampling
	}
	return setup, setup.CheckSize()
}
