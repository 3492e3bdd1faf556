package window

import (
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/journal"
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
	Tokens int // our estimate
}

// Sections returns the conversation's part of the view, in order.
func (v *View) Sections() []Section {
	var all []Section
	v.walk(len(v.Items), func(item *Item, i int, m chat.Message) {
		if item == nil {
			all = append(all, Section{"earlier messages", Summarised, m.Text, v.Count(m.Text)})
		} else {
			all = append(all, v.section(item, i, m))
		}
	})
	return all
}

// Reread returns the tokens of v's conversation that an engine must compute if it has cached those sections:
// all from the first that differs. With shifting, a cached stretch with parts taken out is cached too.
func (v *View) Reread(cached []Section) Estimate {
	computed := v.Size()
	for _, section := range v.Sections() {
		at := slices.IndexFunc(cached, func(held Section) bool { return v.serves(held, section) })
		skipsSome := at > 0 && !v.Shifts()
		if at >= 0 && !skipsSome {
			computed -= Estimate(section.Tokens)
			cached = cached[at+1:]
			continue
		}
		shared := v.sharedLines(cached, section)
		computed -= v.Estimate(shared)
		if shared != section.Text {
			break
		}
	}
	return max(computed, 0)
}

// sharedLines returns the first lines of a summary that are cached, as a journal's are when it grows.
func (v *View) sharedLines(cached []Section, wanted Section) string {
	if !v.Shifts() {
		cached = cached[:min(len(cached), 1)]
	}
	held := ""
	for _, section := range cached {
		if section.Form == Summarised && wanted.Form == Summarised {
			held += section.Text
		}
	}
	shared := 0
	for line := range strings.Lines(wanted.Text) {
		skipped, rest, found := strings.Cut(held, line)
		if !found || skipped != "" && !v.Shifts() {
			break
		}
		held = rest
		shared += len(line)
	}
	return wanted.Text[:shared]
}

// serves reports whether the engine's cache of one section serves for another.
func (v *View) serves(held, wanted Section) bool {
	if held.Label != wanted.Label {
		return false
	}
	if v.Shifts() {
		return strings.HasPrefix(held.Text, wanted.Text)
	}
	return held.Text == wanted.Text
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
	label := string(item.Original.Role) + " #" + strconv.Itoa(item.Seq)
	if item.Seq == 0 { // a list of statements
		label = item.Original.Name
	}
	if item.IsOffer() {
		label = "tools in view"
	}
	s := Section{Label: label, Form: Verbatim, Text: m.Text, Tokens: item.Tokens.Unscaled()}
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

// Quotations returns what the view has of messages in other places than their own: the journal, findings, pins, and
// what earlier recalls have left.
func (v *View) Quotations() string {
	var all strings.Builder
	if j := v.Journal(); j != nil {
		all.WriteString(strings.ReplaceAll(v.Summary()[j.Start:], journal.FindingsGap, "\n"))
	}
	for _, items := range [][]Item{v.Pins, v.Items} {
		for i := range items {
			switch item := &items[i]; {
			case item.Masked != nil:
				all.WriteString(item.Masked.Findings + "\n")
			case item.Original.Role == chat.Note && !item.IsOffer():
				all.WriteString(item.Original.Text + "\n")
			}
		}
	}
	return all.String()
}
