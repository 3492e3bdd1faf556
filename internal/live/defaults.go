package live

import (
	"context"
	"encoding/json"
	"maps"
	"sync"

	"precis/internal/store"
	"precis/internal/window"
)

const defaultsName = "defaults"

// Defaults is the policy of conversations that have no settings of their own. It is safe for concurrent use.
type Defaults struct {
	store *store.Store

	mu      sync.Mutex
	policy  window.Policy
	saved   map[string]any // only what the user has changed, so that better built-in defaults still arrive
	text    string         // saved, as it is in the store
	version int
}

// LoadDefaults returns the built-in policy, changed by what the user has saved, and then by flags.
func LoadDefaults(ctx context.Context, s *store.Store, builtIn window.Policy, flags json.RawMessage) (*Defaults, error) {
	saved, err := s.Setting(ctx, defaultsName)
	if err != nil {
		return nil, err
	}
	d := &Defaults{store: s, text: saved}
	if d.policy, err = builtIn.With([]byte(saved)); err != nil {
		return nil, err
	}
	d.saved = merged(nil, []byte(saved))
	d.policy, err = d.policy.With(flags)
	return d, err
}

// Policy returns the defaults, and a number that grows when they change.
func (d *Defaults) Policy() (window.Policy, int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.policy, d.version
}

// Change stores the settings in changes, a JSON object.
func (d *Defaults) Change(ctx context.Context, changes json.RawMessage) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	policy, err := d.policy.With(changes)
	if err != nil {
		return err
	}
	saved := merged(d.saved, changes)
	text, _ := json.Marshal(saved) // it came from JSON
	if err := d.store.Set(ctx, defaultsName, string(text)); err != nil {
		return err
	}
	d.policy, d.saved, d.text, d.version = policy, saved, string(text), d.version+1
	return nil
}

// Refresh takes up what another server has saved. If that cannot be read now, the next call does.
func (d *Defaults) Refresh(ctx context.Context) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if text, err := d.store.Setting(ctx, defaultsName); err == nil && text != d.text {
		if policy, err := d.policy.With([]byte(text)); err == nil {
			d.policy, d.saved, d.text, d.version = policy, merged(nil, []byte(text)), text, d.version+1
		}
	}
}

// merged returns old with the members of changes, which has been checked. Objects within are merged too.
func merged(old map[string]any, changes []byte) map[string]any {
	all := map[string]any{}
	_ = json.Unmarshal(changes, &all)
	for name, was := range old {
		before, wasObject := was.(map[string]any)
		if now, isObject := all[name].(map[string]any); wasObject && isObject {
			before = maps.Clone(before)
			maps.Copy(before, now)
			all[name] = before
		} else if all[name] == nil {
			all[name] = was
		}
	}
	return all
}
