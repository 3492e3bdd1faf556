package window

import (
	"strconv"

	"precis/internal/chat"
)

// Form is what the view has made of a message.
type Form string

// The forms of a message in a view.
const (
	Verbatim   Form = "verbatim"
	Clipped    Form = "clipped"
	Masked     Form = "masked"
	Summarised Form = "summarised"
)

// Section is one stretch of a view, for a person to read.
type Section struct {
	Label  string
	Form   Form
	Text   string
	Tokens int
}

// Sections returns the conversation's part of the view, in order.
func (v *View) Sections() []Section {
	var all []Section
	if v.Request != nil {
		all = append(all, v.section(v.Request, -1))
	}
	if v.Compaction != nil {
		all = append(all, Section{"earlier messages", Summarised, v.SummaryText(), v.summary})
	}
	for i := range v.Items {
		all = append(all, v.section(&v.Items[i], i))
	}
	return all
}

func (v *View) section(item *Item, i int) Section {
	m := v.Shown(item)
	s := Section{Label: string(m.Role) + " #" + strconv.Itoa(item.Seq), Form: Verbatim, Text: m.Text, Tokens: item.Tokens}
	if item.Masked != nil {
		s.Form = Masked
	} else if item.Clip != nil {
		s.Form = Clipped
	}
	if v.showsReasoning(&m, i) {
		s.Text = join("(reasoning) "+m.Reasoning, s.Text)
	}
	for _, call := range m.Calls {
		s.Text = join(s.Text, call.Name+" "+call.Arguments)
	}
	return s
}

// showsReasoning reports whether the template renders the reasoning of m, the message at index i.
func (v *View) showsReasoning(m *chat.Message, i int) bool {
	t := &v.Model.Template
	return m.Reasoning != "" && (t.OldReasoning || t.LiveReasoning && i > v.request)
}
