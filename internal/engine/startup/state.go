// Package startup tracks the progress of installing and starting Précis's own engine. The page and the terminal show
// the same State, and the user can answer a question in either.
package startup

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Step is one part of the start.
type Step int

// The steps, in order. The engine comes first, since it is the smaller download and the likelier to fail.
const (
	Engine Step = iota
	Model
	Load
	Steps // how many there are
)

func (s Step) String() string {
	return [Steps]string{"Get llama-server", "Get the model", "Load the model"}[s]
}

// State is how far the start has come. Its zero value means that there is nothing to start.
type State struct {
	Starting bool
	Step     Step          // under way, or failed
	Details  [Steps]string // a sentence for each step that has begun: what it does, or what came of it
	Progress Progress
	Notes    []string // warnings that did not stop the start

	// Either of these blocks the start until the user answers.
	Failure  string
	Question string
	Choices  []Choice

	Ready string // once it is over: what is in use
}

// Choice is one answer to a question.
type Choice struct {
	ID    string `json:"id"`
	Label string `json:"label"`
}

// Waiting reports whether the start waits for the user.
func (s State) Waiting() bool { return s.Failure != "" || s.Question != "" }

// Sentence says why the engine cannot answer yet. It leaves out the progress, and so seldom changes.
func (s State) Sentence() string {
	switch {
	case s.Failure != "":
		return s.Failure
	case s.Question != "":
		return s.Question + " Choose on Précis's page or in its terminal, or start it with --engine or --model."
	}
	return strings.TrimSpace("The engine is starting or loading a model, try again. " + s.Details[s.Step])
}

// Progress is a download under way. Its zero value is none.
type Progress struct {
	Done  int64         // bytes
	Total int64         // 0 if not known
	Left  time.Duration // 0 if not known yet
}

// String is such as "310 MB of 2.5 GB, about 4 minutes left", or "" if there is no download.
func (p Progress) String() string {
	switch {
	case p == Progress{}:
		return ""
	case p.Total == 0:
		return Bytes(p.Done)
	case p.Left == 0:
		return Bytes(p.Done) + " of " + Bytes(p.Total)
	}
	return Bytes(p.Done) + " of " + Bytes(p.Total) + ", " + roughly(p.Left) + " left"
}

// Bytes writes a size as people read it.
func Bytes(n int64) string { return humanize.Bytes(uint64(max(n, 0))) }

// roughly rounds a time up, coarsely enough that it does not flicker.
func roughly(d time.Duration) string {
	const manyUnits = 90 // from here on, the next larger unit reads better
	const fewSeconds = 5
	switch {
	case d < manyUnits*time.Second:
		return fmt.Sprintf("about %d seconds", (int(d.Seconds())/fewSeconds+1)*fewSeconds)
	case d < manyUnits*time.Minute:
		return fmt.Sprintf("about %.0f minutes", d.Minutes())
	}
	return fmt.Sprintf("about %.1f hours", d.Hours())
}
