package startup

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"precis/internal/text/plain"
)

// How often a download's progress is written: in place on a screen, and as a new line in a log.
const (
	screenInterval = 200 * time.Millisecond
	logInterval    = 10 * time.Second
)

// Terminal shows a start as lines of text. Its zero value stays silent.
type Terminal struct {
	Out      io.Writer
	Screen   bool // Out is a terminal, so a line can be redrawn
	Keyboard bool // Tracker.Listen takes answers

	drawn   int // the width of the progress on the current line
	drawnAt time.Time
}

func (t *Terminal) write(text string) {
	if t.Out != nil {
		_, _ = io.WriteString(t.Out, text) // a failed write must not stop the start
	}
}

// line writes text on a new line. It strips control characters, since text may quote a server or a model's file.
func (t *Terminal) line(text string) {
	if t.drawn > 0 {
		t.write("\n")
	}
	t.drawn = 0
	t.drawnAt = time.Now()
	t.write(plain.Harmless(text) + "\n")
}

func (t *Terminal) progress(p Progress) {
	interval := logInterval
	if t.Screen {
		interval = screenInterval
	}
	if time.Since(t.drawnAt) < interval && p.Done != p.Total {
		return
	}
	text := "  " + p.String()
	if !t.Screen {
		t.line(text)
		return
	}
	t.drawn = max(t.drawn, len(text))
	t.drawnAt = time.Now()
	t.write(fmt.Sprintf("\r%-*s", t.drawn, text))
}

func (t *Terminal) failure(text string) {
	t.line(text)
	if t.Keyboard {
		t.line("To try again, press Enter, or Retry on the page.")
	} else {
		t.line("To try again, press Retry on the page.")
	}
}

func (t *Terminal) question(text string, choices []Choice) {
	t.line(text)
	for i, choice := range choices {
		t.line(fmt.Sprintf("  %d. %s", i+1, choice.Label))
	}
	if t.Keyboard {
		t.line("Type a number and Enter, or choose on the page.")
	} else {
		t.line("Choose on the page, or start Précis with --engine or --model.")
	}
}

// Listen takes typed lines as answers, until the keyboard is closed.
func (t *Tracker) Listen(keyboard io.Reader) {
	keepRunningInBackground()
	for lines := bufio.NewScanner(keyboard); lines.Scan(); {
		t.answerLine(strings.TrimSpace(lines.Text()))
	}
}

func (t *Tracker) answerLine(line string) {
	state := t.State()
	number, _ := strconv.Atoi(strings.TrimSuffix(line, ".")) // anything else is no choice's number
	if state.Failure != "" {
		number = 1
	}
	switch {
	case !state.Waiting():
	case number < 1 || number > len(state.Choices):
		t.mu.Lock()
		defer t.mu.Unlock()
		t.Terminal.line(fmt.Sprintf("Type a number from 1 to %d.", len(state.Choices)))
	default:
		_ = t.Answer(state.Choices[number-1].ID) // it fails only if the page answered first
	}
}
