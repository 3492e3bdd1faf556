package settings

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
)

// ChangeSetup returns setup with another system prompt, model or sampling. Each member of changes, a JSON object,
// replaces that part, and an empty one brings back the default.
func ChangeSetup(setup chat.Setup, changes json.RawMessage) (chat.Setup, error) {
	var given struct {
		System, Model *string
		Sampling      map[string]float64
	}
	decoder := json.NewDecoder(bytes.NewReader(changes))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&given); err != nil {
		return setup, chat.Errorf(chat.CodeBadRequest, "The setup cannot be read (%v). "+
			`Give any of {"system": "…", "model": "…", "sampling": {"temperature": 0.5}}.`, err)
	}
	if err := checkSampling(given.Sampling); err != nil {
		return setup, err
	}
	if given.System != nil {
		setup.System = *given.System
	}
	if given.Model != nil {
		setup.Model = *given.Model
	}
	if given.Sampling != nil {
		setup.Sampling = given.Sampling
	}
	return setup, setup.CheckSize()
}

func checkSampling(sampling map[string]float64) error {
	const quoted = 40 // characters of a wrong name
	for name, value := range sampling {
		if !slices.Contains(chat.Samplers, name) || value < 0 {
			return chat.Errorf(chat.CodeBadRequest, "Sampling cannot have %q of %v. Give a number from 0 for any of %s.",
				chat.Line(name, quoted), value, strings.Join(chat.Samplers, ", "))
		}
	}
	return nil
}
