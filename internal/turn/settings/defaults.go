package settings

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// defaultsKey is where the store keeps the saved layer. It holds only what the user has changed, so that a newer
// version's built-in values still arrive.
const defaultsKey = "defaults"

// Defaults is the policy of conversations that have no settings of their own: the built-in, saved and flag layers.
// It also holds their saved system prompt and sampling. It is safe for concurrent use, and reading it never waits
// for the store.
type Defaults struct {
	store   Store
	builtIn window.Policy
	flags   json.RawMessage

	updating sync.Mutex // so that a stale read of the store cannot replace a newer one
	current  atomic.Pointer[snapshot]
}

// snapshot is one immutable version of the defaults.
type snapshot struct {
	saved   string
	policy  window.Policy
	setup   chat.Setup
	version int
}

// LoadDefaults reads what has been saved in store.
func LoadDefaults(ctx context.Context, store Store, builtIn window.Policy, flags json.RawMessage) (*Defaults, error) {
	saved, err := store.Setting(ctx, defaultsKey)
	if err != nil {
		return nil, err
	}
	d := &Defaults{store: store, builtIn: builtIn, flags: flags}
	d.current.Store(new(snapshot))
	first, err := d.withSaved(saved)
	if err != nil {
		return nil, err
	}
	first.setup, err = d.readSetup(ctx)
	if err != nil {
		return nil, err
	}
	d.current.Store(first)
	return d, nil
}

// withSaved returns the next snapshot, with another saved layer.
func (d *Defaults) withSaved(saved string) (*snapshot, error) {
	current := d.current.Load()
	policy, err := Layers{Base: d.builtIn, Saved: []byte(saved), Flags: d.flags}.Policy()
	return &snapshot{saved: saved, policy: policy, setup: current.setup, version: current.version + 1}, err
}

// Policy returns the defaults, and a number that grows when they change.
func (d *Defaults) Policy() (window.Policy, int) {
	current := d.current.Load()
	return current.policy, current.version
}

// Save adds changes, a JSON object, to the saved layer.
func (d *Defaults) Save(ctx context.Context, changes json.RawMessage) error {
	if _, err := d.builtIn.With(changes); err != nil {
		return err
	}
	d.updating.Lock()
	defer d.updating.Unlock()
	saved, err := d.store.Setting(ctx, defaultsKey) // another server may have saved since the last Refresh
	if err != nil {
		return err
	}
	next, err := d.withSaved(merge([]byte(saved), changes))
	if err != nil {
		return err
	}
	if err := d.store.Set(ctx, defaultsKey, next.saved); err != nil {
		return err
	}
	d.current.Store(next)
	return nil
}

// Refresh loads what another server has saved. What cannot be read keeps its old value.
func (d *Defaults) Refresh(ctx context.Context) error {
	d.updating.Lock()
	defer d.updating.Unlock()
	setup, err := d.readSetup(ctx)
	if err != nil {
		return err
	}
	d.publishSetup(setup)
	saved, err := d.store.Setting(ctx, defaultsKey)
	if err != nil || saved == d.current.Load().saved {
		return err
	}
	next, err := d.withSaved(saved)
	if err != nil {
		return err
	}
	d.current.Store(next)
	return nil
}

// Overruled returns the names of the changes that a flag overrides, so that saving them has no effect on this server.
func (d *Defaults) Overruled(changes json.RawMessage) []string {
	flags := members(d.flags)
	var names []string
	for name, value := range members(changes) {
		if differs(flags[name], value) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// differs reports whether a flag is set to another value. For a per-tool setting, only tools that both name count.
func differs(flag, value any) bool {
	byTool, isObject := value.(map[string]any)
	if !isObject {
		return flag != nil && flag != value
	}
	flagByTool, _ := flag.(map[string]any)
	for tool := range byTool {
		if differs(flagByTool[tool], byTool[tool]) {
			return true
		}
	}
	return false
}

// merge returns one layer with the effect of old followed by changes. A per-tool setting is merged tool by tool.
func merge(old, changes json.RawMessage) string {
	all := members(old)
	for name, value := range members(changes) {
		before, wasObject := all[name].(map[string]any)
		after, isObject := value.(map[string]any)
		if wasObject && isObject {
			maps.Copy(before, after)
		} else {
			all[name] = value
		}
	}
	text, _ := json.Marshal(all) // it came from JSON
	return string(text)
}

// members returns what a layer sets. Like a policy's decoder, it ignores nulls and the case of names.
func members(layer json.RawMessage) map[string]any {
	var written map[string]any
	_ = json.Unmarshal(layer, &written) // a layer has been checked, or is empty
	set := map[string]any{}
	for name, value := range written {
		if value != nil {
			set[strings.ToLower(name)] = value
		}
	}
	return set
}
