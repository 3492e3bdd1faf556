package recall

import (
	"strings"
	"time"
	"unicode"

	"precis/internal/chat"
)

// longestLabel is the most bytes in a speaker's name at the start of a line.
const longestLabel = 32

// speakers says who speaks from where in a message, in order.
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
		name, _, found := strings.Cut(strings.Replace(chat.Head(line, longestLabel), "：", ": ", 1), ": ")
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

// at returns who speaks last before end, and forgets those before. Passages must be asked about in order.
func (s *speakers) at(end int) string {
	for len(*s) > 1 && (*s)[1].from < end {
		*s = (*s)[1:]
	}
	if len(*s) == 0 || (*s)[0].from >= end {
		return ""
	}
	return (*s)[0].name
}

// dateWords returns the words with which a question might name a time.
func dateWords(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format("Monday January 2006")
}

// dateOf returns the day on which a passage was said, or "" if that is not known. A request that shares its moment
// with a reply is part of a history that a client brought, and that moment is only when it arrived.
func (x *Index) dateOf(id int32) string {
	const reach = 64 // passages to either side
	p := &x.passages[id]
	if p.at.IsZero() {
		return ""
	}
	for _, other := range x.passages[max(id-reach, 0):min(int(id)+reach, len(x.passages))] {
		oneIsReply := (other.message.Role == chat.Assistant) != (p.message.Role == chat.Assistant)
		if oneIsReply && other.at.Equal(p.at) {
			return ""
		}
	}
	return p.at.UTC().Format(time.DateOnly)
}
