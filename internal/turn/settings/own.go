package settings

import (
	"context"
	"encoding/json"
	"maps"

	"precis/internal/chat"
)

// setupKey is where the store keeps the default system prompt and sampling.
const setupKey = "default_setup"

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

// SaveSetup applies the changes made on path to the saved system prompt and sampling. A value that the conversation
// set and then cleared is removed; one that it never set is kept.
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
	if err := d.store.Set(ctx, setupKey, string(text)); err != nil {
		return err
	}
	d.publishSetup(saved)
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
	text, err := d.store.Setting(ctx, setupKey)
	if err != nil || text == "" {
		return setup, err
	}
	err = json.Unmarshal([]byte(text), &setup)
	return setup, err
}

// publishSetup stores a new snapshot if setup differs from the current one. The caller holds updating.
func (d *Defaults) publishSetup(setup chat.Setup) {
	next := *d.current.Load()
	if setup.System == next.setup.System && maps.Equal(setup.Sampling, next.setup.Sampling) {
		return
	}
	next.setup = setup
	next.version++
	d.current.Store(&next)
}
