package terminal

import (
	"fmt"
	"io"
	"strings"

	"precis/internal/chat"
	"precis/internal/live/frame"
	"precis/internal/text/plain"
)

// excerptLength is how many characters of a tool call or its result are shown: about a line.
const excerptLength = 100

// print writes the model's words.
func (c *Chat) print(text string) {
	_, _ = io.WriteString(c.Out, plain.Harmless(text)) // a failed write cannot be reported
	c.midLine = !strings.HasSuffix(text, "\n")
}

// note writes a line that is not the model's reply.
func (c *Chat) note(format string, args ...any) {
	const dim, normal = "\x1b[2m", "\x1b[0m"
	text := plain.Harmless(fmt.Sprintf(format, args...))
	if c.Interactive {
		text = dim + text + normal
	}
	_, _ = fmt.Fprintln(c.Err, text) // a failed write cannot be reported
}

func (c *Chat) show(f frame.Frame) {
	switch f := f.(type) {
	case frame.Delta:
		c.print(f.Text)
	case frame.Gauge:
		if f.AwaitsConsent != "" && f.AwaitsConsent != c.gauge.AwaitsConsent {
			c.note("With this model, all of the chat goes to %[1]s. To allow that, type: /allow %[1]s", f.AwaitsConsent)
		}
		c.gauge = f
	case frame.Error:
		c.failed = true
		c.showError(f)
	case frame.Notice:
		c.note("%s", f.Text)
	case frame.Engine:
		if !f.Ready {
			c.note("%s", f.Text)
		}
	case frame.Status:
		if f.Compacting() {
			c.note("compacting context…")
		}
	case frame.Progress:
		if f.Part > 0 && !c.midLine {
			c.note("%s…", f.Label)
		}
	case frame.Entry:
		c.showEntry(f)
	}
}

func (c *Chat) showEntry(f frame.Entry) {
	sizes := chat.Number(f.Before) + " → " + chat.Plural(f.After, "token")
	switch f.Kind {
	case chat.KindCompaction:
		c.note("── context compacted · %s ──", sizes)
	case chat.KindMask:
		c.note("── older messages left out · %s ──", sizes)
	case chat.KindRecall:
		remembered := f.Remembered()
		c.showRemembered(remembered, f.Titles)
		if own := len(f.Passages) - len(remembered); own > 0 {
			c.note("── recalled %s ──", chat.Plural(own, "passage"))
		}
	case chat.KindOffer:
		if len(f.Offer.Tools) > 0 {
			c.note("── brought %s into view ──", chat.Plural(len(f.Offer.Tools), "tool"))
		}
	case chat.KindPin:
		c.note("── pinned ──")
	case chat.KindRule:
		c.note("── rules changed ──")
	case chat.KindMessage:
		c.finishMessage(f.Message)
	}
	switch {
	case f.InPart:
		c.note("%s Type /whole to have all of it read.", f.Coverage)
	case f.Coverage != "":
		c.note("%s", f.Coverage)
	}
}

// finishMessage shows what a message holds besides a reply's words, which came as deltas.
func (c *Chat) finishMessage(m *chat.Message) {
	if m == nil {
		return
	}
	if m.Role == chat.Assistant && m.Text != "" {
		c.print("\n")
	}
	for _, call := range m.Calls {
		c.note("→ %s %s", call.Name, chat.Line(call.Arguments, excerptLength))
	}
	if m.Tool != "" {
		c.note("← %s", chat.Line(m.Text, excerptLength))
	}
}

// replay shows an entry from before this chat was opened.
func (c *Chat) replay(f frame.Entry) {
	switch m := f.Message; {
	case m == nil:
	case m.IsRequest():
		c.print("> " + m.Text + "\n")
	case m.Role == chat.Assistant:
		c.print(m.Text)
	}
	c.showEntry(f)
}
