package window

import (
	"slices"
	"strconv"
	"strings"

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
	Pinned     Form = "pinned"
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
	v.walk(len(v.Items), func(item *Item, i int, m chat.Message) {
		if item == nil {
			all = append(all, Section{"earlier messages", Summarised, m.Text, v.summary})
		} else {
			all = append(all, v.section(item, i, m))
		}
	})
	return all
}

// Reread returns the tokens of v's conversation that an engine must compute if it has cached those sections:
// all from the first that differs. With shifting, a cached stretch with parts taken out is cached too.
func (v *View) Reread(cached []Section) int {
	computed := v.Size()
	for _, s := range v.Sections() {
		at := slices.IndexFunc(cached, func(c Section) bool {
			return c.Label == s.Label && (c.Text == s.Text || v.Shifts() && strings.HasPrefix(c.Text, s.Text))
		})
		if at < 0 || at > 0 && !v.Shifts() {
			break
		}
		computed, cached = computed-s.Tokens, cached[at+1:]
	}
	return computed
}

// Text returns all the words of the conversation's part of the view.
func (v *View) Text() string {
	var all strings.Builder
	for _, s := range v.Sections() {
		all.WriteString(s.Text + "\n")
	}
	return all.String()
}

func (v *View) section(item *Item, i int, m chat.Message) Section {
	s := Section{Label: string(item.Original.Role) + " #" + strconv.Itoa(item.Seq), Form: Verbatim, Text: m.Text, Tokens: item.Tokens}
	switch {
	case item.Pinned:
		s.Form = Pinned
	case item.Masked != nil:
		s.Form = Masked
	case item.Clip != nil:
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
