package settings

import (
	"context"
	"encoding/json"
	"unicode/utf8"

	"precis/internal/chat"
)

// The limits of presets, all of which are sent to a page at once.
const (
	MaxPresets    = 200
	MaxPresetSize = 256 << 10 // bytes
	maxPresetName = 60        // characters
)

const presetPrefix = "preset/"

// Presets are the setups that the user has saved under a name.
type Presets struct{ Store Store }

// All returns them by name.
func (p Presets) All(ctx context.Context) (map[string]json.RawMessage, error) {
	saved, err := p.Store.Settings(ctx, presetPrefix)
	if err != nil {
		return nil, err
	}
	presets := map[string]json.RawMessage{}
	for name, setup := range saved {
		presets[name] = json.RawMessage(setup)
	}
	return presets, nil
}

// Save stores a setup, as ChangeSetup takes it, in place of any of that name.
func (p Presets) Save(ctx context.Context, name string, changes json.RawMessage) error {
	setup, err := ChangeSetup(chat.Setup{}, changes)
	if err != nil {
		return err
	}
	presets, err := p.All(ctx)
	if err != nil {
		return err
	}
	text, _ := json.Marshal(setup) // plain data
	name = chat.OneLine(name)
	switch {
	case utf8.RuneCountInString(name) > maxPresetName: // cut short, it could be another's
		return chat.Errorf(chat.CodeTooLarge, "A preset's name may have %d characters. Shorten it.", maxPresetName)
	case name == "":
		return chat.Errorf(chat.CodeBadRequest, "The preset has no name. Type one.")
	case len(text) > MaxPresetSize:
		return chat.Errorf(chat.CodeTooLarge, "A preset may have %d kB. Shorten its system prompt.", MaxPresetSize>>10)
	case len(presets) >= MaxPresets && presets[name] == nil:
		return chat.Errorf(chat.CodeTooLarge, "There are %d presets, which is the limit. Remove one first.", MaxPresets)
	}
	return p.Store.Set(ctx, presetPrefix+name, string(text))
}

// Remove forgets a preset, if there is one of that name.
func (p Presets) Remove(ctx context.Context, name string) error {
	return p.Store.Unset(ctx, presetPrefix+chat.Line(name, maxPresetName))
}
