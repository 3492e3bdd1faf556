package startup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Retry is the answer to a failure.
const Retry = "retry"

// Tracker holds the State of one start. It is safe for concurrent use, and its zero value shows nothing anywhere.
type Tracker struct {
	Terminal Terminal

	mu     sync.Mutex
	state  State
	speed  speedMeter
	answer chan string // set while the start waits for the user
}

// State returns the present state. A nil Tracker has nothing to start.
func (t *Tracker) State() State {
	if t == nil {
		return State{}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.state
}

// Reset goes back to before the first step.
func (t *Tracker) Reset() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.state = State{Starting: true}
}

// Begin sets what a step is doing, and prints it. It may be called again within the step.
func (t *Tracker) Begin(step Step, format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.describe(step, fmt.Sprintf(format, args...))
	t.Terminal.line(t.state.Details[step])
}

// Update is Begin without the printing, so that a start that downloads nothing stays quiet in the terminal.
func (t *Tracker) Update(step Step, format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.describe(step, fmt.Sprintf(format, args...))
}

func (t *Tracker) describe(step Step, text string) {
	t.state.Starting = true
	t.state.Ready = ""
	t.state.Step = step
	t.state.Details[step] = text
	t.state.Progress = Progress{}
	t.speed = speedMeter{}
}

// Advance reports a download's progress, in bytes.
func (t *Tracker) Advance(done, total int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.state.Progress = Progress{Done: done, Total: total, Left: t.speed.left(done, total)}
	t.Terminal.progress(t.state.Progress)
}

// Note adds a warning, unless it has been added before.
func (t *Tracker) Note(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := fmt.Sprintf(format, args...)
	if slices.Contains(t.state.Notes, text) {
		return
	}
	t.state.Notes = append(slices.Clip(t.state.Notes), text) // copy, since returned States share the slice
	t.Terminal.line(text)
}

// Ready ends the start, and says what is in use.
func (t *Tracker) Ready(format string, args ...any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.state = State{Notes: t.state.Notes, Ready: fmt.Sprintf(format, args...)}
	t.Terminal.line(t.state.Ready)
}

// Fail shows a failure, and waits until the user retries. Its error is that of ctx.
func (t *Tracker) Fail(ctx context.Context, text string) error {
	_, err := t.wait(ctx, func() {
		t.state.Failure = text
		t.state.Choices = []Choice{{ID: Retry, Label: "Retry"}}
		t.Terminal.failure(text)
	})
	return err
}

// Ask waits for the user to choose, and returns the choice's ID.
func (t *Tracker) Ask(ctx context.Context, question string, choices []Choice) (string, error) {
	return t.wait(ctx, func() {
		t.state.Question = question
		t.state.Choices = choices
		t.Terminal.question(question, choices)
	})
}

func (t *Tracker) wait(ctx context.Context, show func()) (string, error) {
	answer := make(chan string, 1)
	t.mu.Lock()
	t.answer = answer
	t.state.Starting = true
	t.state.Ready = ""
	t.state.Progress = Progress{}
	show()
	t.mu.Unlock()
	select {
	case choice := <-answer:
		return choice, nil
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// Answer gives the ID of the user's choice to the start that waits for it.
func (t *Tracker) Answer(id string) error {
	if t == nil {
		return errNotWaiting
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.answer == nil {
		return errNotWaiting
	}
	if !slices.ContainsFunc(t.state.Choices, func(choice Choice) bool { return choice.ID == id }) {
		return errors.New("That is not one of the choices. Reload the page to see them.")
	}
	t.answer <- id
	t.answer = nil
	t.state.Failure = ""
	t.state.Question = ""
	t.state.Choices = nil
	return nil
}

var errNotWaiting = errors.New("The engine's start waits for no answer; it may have been given elsewhere.")
