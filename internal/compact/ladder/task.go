package ladder

import (
	"slices"
	"strings"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/statement"
	"precis/internal/compact/window"
)

// Task is a summary that is wanted: of what lies before Cut in View.
type Task struct {
	View   *window.View
	Cut    planner.Cut
	Moment planner.Moment
	Likely int // the tokens that the plan expects it to take
}

// Summary is what came of a Task.
type Summary struct {
	Text string
	// Failure, if set, says why there is no usable text. The ladder then writes a digest, and goes on.
	Failure string
	Usage   *chat.Usage // what it cost, if that is known
	// Sorted is the user's statements, if the model has sorted them too.
	Sorted statement.Sorted
}

func (t Task) fill(c *chat.Compaction, summary Summary) {
	c.Summary = summary.Text
	c.Digest = summary.Failure
	c.Usage = summary.Usage
	c.Statements = summary.Sorted.Statements
	c.Sorting = summary.Sorted.Sorting
	if summary.Failure != "" {
		c.Summary = t.Digest(t.Cut.Taken(t.View))
	}
}

// Bound cuts text to the policy's characters and the plan's tokens, at a sentence where it can.
func (t Task) Bound(text string) string {
	runes := []rune(text)
	runes = runes[:min(len(runes), t.View.Policy.SummaryChars)]
	kept := t.View.Fit(string(runes), t.Cut.SummaryTokens)
	return chat.WholeSentences(text, len(kept))
}

// Digest stands in for a summary of items without the model. It keeps the start of the summary before, then the
// opening words of as many messages as fit: the user's first, and the newest first.
func (t Task) Digest(items []window.Item) string {
	previous := t.View.Summary()
	if len(items) == 0 {
		return t.Bound(previous)
	}
	d := digest{Task: t, chars: t.View.Policy.SummaryChars, tokens: t.Cut.SummaryTokens}
	half := t.View.Fit(chat.Head(previous, d.chars/2), d.tokens/2)
	previous = t.Bound(chat.WholeSentences(previous, len(half)))
	if !d.spend(previous) {
		previous = ""
	}
	lines := make([]string, len(items))
	d.choose(lines, items, true)
	d.choose(lines, items, false)
	lines = slices.Insert(lines, 0, previous)
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// digest is what a digest may still take.
type digest struct {
	Task
	chars, tokens int
}

// spend takes what a line and its line break need, and reports false if that is more than is left.
func (d *digest) spend(line string) bool {
	chars := utf8.RuneCountInString(line) + 1
	tokens := d.View.Count(line) + 1
	if chars > d.chars || tokens > d.tokens {
		return false
	}
	d.chars -= chars
	d.tokens -= tokens
	return true
}

// choose fills in the lines of the items that are requests, or of those that are not, until one does not fit.
func (d *digest) choose(lines []string, items []window.Item, requests bool) {
	for i, item := range slices.Backward(items) {
		if item.Original.IsRequest() != requests || d.Cut.Keeps(item.Seq) {
			continue
		}
		line := digestLine(item.Original)
		if line == "" {
			continue
		}
		if !d.spend(line) {
			return
		}
		lines[i] = line
	}
}

func digestLine(m *chat.Message) string {
	const (
		ofProse = 140 // characters: about a sentence
		ofCode  = 80  // about a line
	)
	switch {
	case m.IsObservation() && m.Failed:
		return m.Tool + " failed: " + chat.Excerpt(m.Text, ofCode)
	case m.IsObservation():
		return ""
	case m.Role != chat.Assistant:
		return m.Named("User") + ": " + chat.Excerpt(m.Text, ofProse)
	case len(m.Calls) > 0:
		return "Called " + m.Calls[0].Name + " " + chat.Excerpt(m.Calls[0].Arguments, ofCode)
	}
	return m.Named("Assistant") + ": " + chat.Excerpt(m.Text, ofProse)
}
