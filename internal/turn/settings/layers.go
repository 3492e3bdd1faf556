// Package settings resolves a setting from its sources, by precedence. It also stores what the user has saved: the
// defaults and the presets.
package settings

import (
	"context"
	"encoding/json"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Layers are the sources of a policy, in rising precedence. Each JSON layer is an object with only the settings that
// it changes, and may be empty.
type Layers struct {
	// Base is the built-in policy. It may also be an earlier result of Policy, for the layers that it had.
	Base         window.Policy
	Saved        json.RawMessage // the defaults that a user saved, which all servers of a database share
	Flags        json.RawMessage // this server's flags, environment and settings file
	Conversation []chat.Entry    // a branch, with its settings entries
	Request      json.RawMessage // the headers of one proxied request
}

// Policy returns the effective policy. The order of the layers is stated only here.
func (l Layers) Policy() (window.Policy, error) {
	policy, err := l.Base.With(l.Saved)
	if err != nil {
		return policy, err
	}
	policy, err = policy.With(l.Flags)
	if err != nil {
		return policy, err
	}
	policy = policy.For(l.Conversation)
	return policy.With(l.Request)
}

// Store keeps named values for all conversations. A name that was never set has the value "".
type Store interface {
	Setting(ctx context.Context, name string) (string, error)
	Settings(ctx context.Context, prefix string) (map[string]string, error)
	Set(ctx context.Context, name, value string) error
	Unset(ctx context.Context, name string) error
}
