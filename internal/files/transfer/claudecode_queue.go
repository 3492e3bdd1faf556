package transfer

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/wire/anthropic"
)

// claudeQueue follows what was typed while Claude Code was busy. Words that reach the model during a turn are removed
// from the queue. Newer versions then write them as a line of their own; in older ones the queue is their only trace.
type claudeQueue struct {
	written   bool     // this version writes them
	waiting   []string // in the queue
	removed   []string // and not yet placed
	withdrawn int      // taken back by the user
	wordless  int      // read by the model, but written nowhere
}

func newClaudeQueue(lines []gjson.Result) (q claudeQueue) {
	for _, line := range lines {
		q.written = q.written || line.Get("attachment.type").Str == "queued_command"
	}
	return q
}

func (q *claudeQueue) read(line gjson.Result) {
	if line.Get("type").Str != "queue-operation" {
		return
	}
	text := ""
	if messages, err := anthropic.ReadMessage(queuedMessage(line.Get("content"))); err == nil {
		text = messages[0].Text
	}
	switch line.Get("operation").Str {
	case "enqueue":
		q.waiting = append(q.waiting, text)
	case "dequeue": // it starts a turn, and so has a line
		q.pop()
	case "remove":
		q.remove(cmp.Or(text, q.pop()), line.Get("reason").Str)
	case "popAll":
		q.withdrawn += len(q.waiting)
		q.waiting = nil
	}
}

func (q *claudeQueue) remove(text, reason string) {
	switch {
	case reason != "" && !strings.HasPrefix(reason, "absorbed"):
		q.withdrawn++
	case q.written:
	case text == "":
		q.wordless++
	default:
		q.removed = append(q.removed, text)
	}
}

func (q *claudeQueue) pop() (text string) {
	if len(q.waiting) > 0 {
		text, q.waiting = q.waiting[0], q.waiting[1:]
	}
	return text
}

// take returns the words that the next reply has read.
func (q *claudeQueue) take() (texts []string) {
	texts, q.removed = q.removed, nil
	return texts
}

// unsent counts the messages that no reply has read.
func (q *claudeQueue) unsent() int { return q.withdrawn + len(q.waiting) + len(q.removed) }
