package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/turn/settings"
)

// System returns the system prompt of a conversation that has none of its own.
func (a *Agent) System() string {
	if a.config.SystemIsGiven {
		return a.config.System
	}
	return cmp.Or(a.config.Defaults.Setup().System, a.config.System)
}

// SaveDefaults makes all that has been set in c the defaults: its settings, system prompt and sampling.
func (a *Agent) SaveDefaults(ctx context.Context, c *live.Conversation) error {
	path := c.Path()
	if err := a.savePolicy(ctx, c, settings.Own(path)); err != nil {
		return err
	}
	if chat.Proxied(path) {
		return nil // its setup is the client's
	}
	if err := a.config.Defaults.SaveSetup(ctx, path); err != nil {
		return err
	}
	if saved := a.config.Defaults.Setup().System; saved != "" && saved != a.System() {
		tellOverruled(c, "system prompt")
	}
	return nil
}

// savePolicy saves default settings, and tells the user of any that a flag overrides.
func (a *Agent) savePolicy(ctx context.Context, c *live.Conversation, changes json.RawMessage) error {
	if err := a.config.Defaults.Save(ctx, changes); err != nil {
		return err
	}
	if names := a.config.Defaults.Overruled(changes); len(names) > 0 {
		tellOverruled(c, strings.Join(names, ", "))
	}
	return nil
}

func tellOverruled(c *live.Conversation, what string) {
	const notice = "Saved. This server was started with its own %s, which other chats use until it starts without."
	c.Publish(live.Event{Notice: fmt.Sprintf(notice, what)})
}
