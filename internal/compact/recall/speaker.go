package recall

import (
	"strings"
	"unicode"

	"precis/internal/chat"
)

// speakers lists where each speaker starts in a message, in order.
type speakers []label

type label struct {
	from int
	name string // its first term
}

// speakersIn returns the name that a client gave a message's speaker, and those that its lines start with, as they do
// in a group chat, a role play or a pasted transcript: "Ada: …".
func (x *Index) speakersIn(m *chat.Message) (all speakers) {
	if m.IsObservation() {
		return nil
	}
	named := func(from int, name string) {
		if terms := x.stems.Terms(name); len(terms) > 0 {
			all = append(all, label{from: from, name: terms[0]})
		}
	}
	named(0, m.Name)
	from := 0
	for line := range strings.Lines(m.Text) {
		name, _, found := strings.Cut(strings.Replace(chat.Head(line, maxSpeakerBytes), "：", ": ", 1), ": ")
		if found && isName(name) {
			named(from, name)
		}
		from += len(line)
	}
	return all
}

// isName reports whether text is only words, none of which starts with a small letter.
func isName(text string) bool {
	for word := range strings.FieldsSeq(text) {
		if unicode.IsLower([]rune(word)[0]) {
			return false
		}
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != ' ' })
}

// at returns the last speaker who starts before end, and drops those before. It must be called with ascending ends.
func (s *speakers) at(end int) string {
	for len(*s) > 1 && (*s)[1].from < end {
		*s = (*s)[1:]
	}
	if len(*s) == 0 || (*s)[0].from >= end {
		return ""
	}
	return (*s)[0].name
}
