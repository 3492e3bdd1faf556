package term

import (
	"fmt"
	"io"

	"precis/internal/chat"
	"precis/internal/plain"
)

func (c *Chat) print(text string) { _, _ = io.WriteString(c.Out, plain.Harmless(text)) } // nobody is there to be told

// note writes a line that is not the model's reply.
func (c *Chat) note(format string, args ...any) {
	text := plain.Harmless(fmt.Sprintf(format, args...))
	if c.Interactive {
		text = "\x1b[2m" + text + "\x1b[0m"
	}
	_, _ = fmt.Fprintln(c.Err, text) // nobody is there to be told
}

func (c *Chat) show(f frame) {
	switch {
	case f.Type == "delta":
		c.print(f.Text)
	case f.Type == "gauge":
		c.gauge = f
	case f.Type == "error":
		c.failed = true
		c.note("%s", f.Text)
	case f.Type == "notice", f.Type == "engine" && !f.Ready:
		c.note("%s", f.Text)
	case f.State == "compacting":
		c.note("compacting context…")
	case f.Type == "entry":
		c.showEntry(f)
	}
}

func (c *Chat) showEntry(f frame) {
	sizes := chat.Number(f.Before) + " → " + chat.Plural(f.After, "token")
	switch chat.Kind(f.Kind) {
	case chat.KindCompaction:
		c.note("── context compacted · %s ──", sizes)
	case chat.KindMask:
		c.note("── older messages masked · %s ──", sizes)
	case chat.KindRecall:
		c.note("── recalled %s ──", chat.Plural(len(f.Passages), "passage"))
	case chat.KindPin:
		c.note("── pinned ──")
	case chat.KindMessage:
		if f.Role == "assistant" && f.Text != "" {
			c.print("\n")
		}
		for _, call := range f.Calls {
			c.note("→ %s %s", call.Name, chat.Line(call.Arguments, 100))
		}
		if f.Tool != "" {
			c.note("← %s", chat.Line(f.Text, 100))
		}
	}
}

// replay shows an entry from before this session.
func (c *Chat) replay(f frame) {
	if f.Role == "user" && f.Tool == "" {
		c.print("> " + f.Text + "\n")
	} else if f.Role == "assistant" {
		c.print(f.Text)
	}
	c.showEntry(f)
}
