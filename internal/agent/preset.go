package agent

import (
	"context"
	"encoding/json"

	"precis/internal/chat"
	"precis/internal/store"
)

// The limits of presets.
const (
	MaxPresets    = 200
	MaxPresetSize = 256 << 10 // bytes
	presetName    = 60        // characters
)

const presetPrefix = "preset/"

// Presets returns the setups that the user has saved, by name.
func Presets(ctx context.Context, s *store.Store) (map[string]json.RawMessage, error) {
	saved, err := s.Settings(ctx, presetPrefix)
	presets := map[string]json.RawMessage{}
	for name, setup := range saved {
		presets[name] = json.RawMessage(setup)
	}
	return presets, err
}

// SavePreset stores a setup, as SetUp takes it, in place of any of that name.
func SavePreset(ctx context.Context, s *store.Store, name string, changes json.RawMessage) error {
	setup, err := changed(chat.Setup{}, changes)
	if err != nil {
		return err
	}
	presets, err := Presets(ctx, s)
	text, _ := json.Marshal(setup) // plain data
	switch name = chat.Line(name, presetName); {
	case err != nil:
		return err
	case name == "":
		return chat.Errorf(chat.CodeBadRequest, "The preset has no name. Type one.")
	case len(text) > MaxPresetSize:
		return chat.Errorf(chat.CodeTooLarge, "A preset may have %d kB. Shorten its system prompt.", MaxPresetSize>>10)
	case len(presets) >= MaxPresets && presets[name] == nil:
		return chat.Errorf(chat.CodeTooLarge, "There are %d presets, which is the limit. Remove one first.", MaxPresets)
	}
	return s.Set(ctx, presetPrefix+name, string(text))
}

// RemovePreset forgets a preset, if there is one of that name.
func RemovePreset(ctx context.Context, s *store.Store, name string) error {
	return s.Unset(ctx, presetPrefix+chat.Line(name, presetName))
}
