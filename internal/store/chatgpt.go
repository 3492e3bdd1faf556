package store

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/text/chatgpt"
)

// UpgradeMarks takes ChatGPT's marks out of a whole log, in the messages that came from there and in the clips and
// quotations of those. It returns the entries that it has changed.
//
// Early releases imported the marks, so they are also in what those exported, and in other programs' copies of a chat.
func UpgradeMarks(log []chat.Entry) (changed []chat.Entry) {
	if chat.Proxied(log) { // its client will send the same words again
		return nil
	}
	marked := markedTexts{}
	imported := true // so far: it ends at the first reply that was written here
	for i := range log {
		e := &log[i]
		m := e.Message
		imported = imported && (m == nil || !m.Generated)
		switch {
		case m != nil && (imported || marked[e.Origin] != "") && mayHaveMarks(m) && chatgpt.HasMarks(m.Text):
			marked[e.Seq] = m.Text
			m.Text = chatgpt.Shown(m.Text, nil)
		case slices.ContainsFunc(e.Clips, marked.isClipped):
			e.Clips = mapped(e.Clips, marked.clip)
		case slices.ContainsFunc(e.Passages, marked.isQuoted):
			e.Passages = mapped(e.Passages, marked.passage)
		default:
			continue
		}
		changed = append(changed, *e)
	}
	return changed
}

// mayHaveMarks leaves out what a person wrote, and what another program's tool read. Only ChatGPT's results have no id
// of a call, and are given their tool's name for one.
func mayHaveMarks(m *chat.Message) bool {
	return m.Role == chat.Assistant || m.Role == chat.Tool && m.CallID == m.Tool
}

// markedTexts has, by their numbers, the texts that messages had before they lost their marks.
type markedTexts map[int]string

func (t markedTexts) isClipped(c chat.Clip) bool   { return t[c.Seq] != "" }
func (t markedTexts) isQuoted(p chat.Passage) bool { return t[p.Seq] != "" }

// clip returns a clip that keeps the same words of the clean text.
func (t markedTexts) clip(c chat.Clip) chat.Clip {
	text := t[c.Seq]
	if text == "" {
		return c
	}
	moved := chatgpt.Offsets(text)
	c.Head = moved(c.Head)
	c.Tail = moved(len(text)) - moved(len(text)-c.Tail)
	c.Files = mapped(c.Files, func(f chat.File) chat.File {
		return chat.File{Name: f.Name, Start: moved(f.Start), End: moved(f.End)}
	})
	if c.Selection != nil {
		kept := mapped(c.Selection.Kept, func(s chat.Span) chat.Span {
			return chat.Span{Start: moved(s.Start), End: moved(s.End)}
		})
		c.Selection = &chat.Selection{Kept: kept, Plain: c.Selection.Plain}
	}
	return c
}

func (t markedTexts) passage(p chat.Passage) chat.Passage {
	if !t.isQuoted(p) {
		return p
	}
	p.Text = chatgpt.WithoutMarks(p.Text, nil)
	if p.Place != nil {
		moved := chatgpt.Offsets(t[p.Seq])
		p.Place = &chat.Place{Span: chat.Span{Start: moved(p.Place.Start), End: moved(p.Place.End)}, Under: p.Place.Under}
	}
	return p
}

// mapped returns a new list of what change makes of each item. That of nil is nil.
func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i := range items {
		items[i] = change(items[i])
	}
	return items
}
