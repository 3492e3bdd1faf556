package engine

import (
	"cmp"
	"context"
	"fmt"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

// Model returns the model that the engine runs now, and has it loaded if need be. The wanted name matters only to an
// engine with several models.
func (c *Client) Model(ctx context.Context, wanted string) (chat.Model, error) {
	e, err := c.locate()
	if err != nil {
		return chat.Model{}, err
	}
	d, err := e.describe(ctx, wanted)
	if err != nil {
		return chat.Model{}, c.titled(err)
	}
	m := d.Model
	m.Prices = c.settingsOf(m.Name).Prices
	m.Service = cmp.Or(m.Service, c.Service())
	e.statsOf(m).applyTo(&m)
	c.queue.resize(d.Slots, m.Window, c.SeparateSlots || m.Estimated)
	return m, nil
}

// Models returns the engine's response to GET /v1/models, in a format that OpenAI's clients can read too.
func (c *Client) Models(ctx context.Context) ([]byte, error) {
	e, err := c.locate()
	if err != nil {
		return nil, err
	}
	asked := e.backend()
	list, err := asked.ListModels(ctx)
	e.switchByList(list, err)
	if asked != e.anthropic && e.backend() == e.anthropic {
		return e.anthropic.ListModels(ctx)
	}
	return list, err
}

// catalog returns the engine's models. It loads none.
func (c *Client) catalog(ctx context.Context) (backend.Catalog, error) {
	e, err := c.locate()
	if err != nil {
		return backend.Catalog{}, err
	}
	_, all, err := e.detect(ctx)
	return all, c.titled(cmp.Or(err, all.Err))
}

// CheckHealth fails if the wanted model cannot be used, and otherwise returns a fingerprint, which changes
// when the engine moves, or restarts with another model or window. Unlike Model, it never loads or wakes a model.
//
// The fingerprint does not show which of several models is loaded. Callers react to a change by calling Model, which
// would swap out the model that somebody else has just loaded.
func (c *Client) CheckHealth(ctx context.Context, wanted string) (string, error) {
	e, err := c.locate()
	if err != nil {
		return "", err
	}
	fingerprint := fmt.Sprintf("%s %q", e.URL, e.Name)
	if e.description(wanted).Estimated && !e.backend().Traits().AlwaysPoll {
		return fingerprint, nil // it worked when it was last used, and asking may count against a rate limit
	}
	b, all, err := e.detect(ctx)
	if err != nil {
		return "", c.titled(err)
	}
	if b.Traits().LoadsModels {
		_, err = b.Choose(ctx, all, "")
	} else {
		_, err = e.chooseAndDescribe(ctx, b, all, wanted)
	}
	return fingerprint + all.Version, c.titled(err)
}
