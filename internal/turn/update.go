package turn

import (
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/tokenizer/vocab"
)

// Stage is what a job is waiting for.
type Stage string

// The stages of a job, by their names in the status frame.
const (
	Thinking   Stage = "thinking"
	Compacting Stage = "compacting"
)

// Update is a job's notification to the watchers of its conversation. Exactly one field is set.
type Update struct {
	Stage  Stage
	Delta  *engine.Delta
	Gauge  *Gauge
	Notice string
}

// Gauge is a conversation's gauge with what a browser needs to add a draft to it.
type Gauge struct {
	window.Gauge
	Basis   window.Basis  `json:"basis"`
	Counter vocab.Counter `json:"counter"`

	AwaitsConsent string `json:"-"` // as from Builder.AwaitsConsent
}
