package settings

import (
	"context"
	"encoding/json"
	"maps"

	"precis/internal/chat"
)

// setupName is where the store keeps the default system prompt and sampling.
const setupName = "default_setup"

// Own returns one layer with all the settings that have been changed on path.
func Own(path []chat.Entry) json.RawMessage {
	own := json.RawMessage("{}")
	for i := range path {
		if path[i].Kind == chat.KindSettings {
			own = json.RawMessage(merge(own, path[i].Settings))
		}
	}
	return own
}

// Setup returns the saved system prompt and sampling. The caller must not change them.
func (d *Defaults) Setup() chat.Setup { return d.current.Load().setup }

// SaveSetup makes to the saved system prompt and sampling each change that has been made on path.
// So what a conversation has set and then emptied is no longer saved, and what it never set stays.
func (d *Defaults) SaveSetup(ctx context.Context, path []chat.Entry) error {
	d.updating.Lock()
	defer d.updating.Unlock()
	saved, err := d.readSetup(ctx)
	if err != nil {
		return err
	}
	var before chat.Setup
	for i := range path {
		if after := path[i].Setup; after != nil {
			saved = withChanges(saved, before, *after)
			before = *after
		}
	}
	text, _ := json.Marshal(saved) // it came from JSON
	if err := d.store.Set(ctx, setupName, string(text)); err != nil {
		return err
	}
	d.takeSetup(saved)
	return nil
}

func withChanges(saved, before, after chat.Setup) chat.Setup {
	if after.System != before.System {
		saved.System = after.System
	}
	for name := range before.Sampling {
		delete(saved.Sampling, name)
	}
	if saved.Sampling == nil {
		saved.Sampling = map[string]float64{}
	}
	maps.Copy(saved.Sampling, after.Sampling)
	return saved
}

func (d *Defaults) readSetup(ctx context.Context) (setup chat.Setup, err error) {
	text, err := d.store.Setting(ctx, setupName)
	if err != nil || text == "" {
		return setup, err
	}
	err = json.Unmarshal([]byte(text), &setup)
	return setup, err
}

// takeSetup starts a new edition if setup is news. The caller holds updating.
func (d *Defaults) takeSetup(setup chat.Setup) {
	next := *d.current.Load()
	if setup.System == next.setup.System && maps.Equal(setup.Sampling, next.setup.Sampling) {
		return
	}
	next.setup = setup
	next.version++
	d.current.Store(&next)
}
