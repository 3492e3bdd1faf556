package fit

import (
	"encoding/json"
	"fmt"
	"io"

	"precis/internal/chat"
	"precis/internal/compact/recall"
)

// stateVersion changes when a later release could not read what this one saves without a migration.
const stateVersion = 1

// state is what is saved of a history.
type state struct {
	Version    int          `json:"version"`
	System     string       `json:"system,omitempty"`
	Log        []chat.Entry `json:"log"`
	RejectedAt int          `json:"rejected_at,omitempty"`
}

// Save writes the whole history, without its Options, for [History.Load]. The format is not for other readers.
func (h *History) Save(w io.Writer) error {
	saved := h.state
	saved.Version = stateVersion
	return json.NewEncoder(w).Encode(saved)
}

// Load replaces the history by a saved one, and keeps the Options. Under the same options, Fit then returns just what
// it would have. After an error the history is as it was.
func (h *History) Load(r io.Reader) error {
	var saved state
	if err := json.NewDecoder(r).Decode(&saved); err != nil {
		return fmt.Errorf("fit: this is not what Save writes: %w", err)
	}
	if saved.Version != stateVersion {
		return fmt.Errorf("fit: the saved history has version %d, and this release reads %d", saved.Version, stateVersion)
	}
	for i := range saved.Log {
		if err := saved.Log[i].Check(i + 1); err != nil {
			return fmt.Errorf("fit: entry %d of the saved history is damaged: %w", i+1, err)
		}
	}
	h.state = saved
	h.index = recall.Index{}
	return nil
}
