package align

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// filter takes the ephemeral text that fits some patterns out of a request's messages, each when it is first asked for.
// It never takes out all that a reply answers.
type filter struct {
	request    Request
	patterns   patterns
	firstReply int
	newest     map[chat.Role]int // a cache for isNewest
	cache      map[int]*filtered
}

// filtered is a message of the request without its ephemeral text.
type filtered struct {
	Outline
	message      *chat.Message // nil if it is unchanged
	ephemeral    []string
	allEphemeral bool        // nothing of it is left
	note         *movingNote // the pattern, if it is such a note
}

func newFilter(request Request, known patterns) *filter {
	f := &filter{request: request, patterns: known, newest: map[chat.Role]int{}, cache: map[int]*filtered{}}
	if f.firstReply = slices.IndexFunc(request.Messages, Outline.isReply); f.firstReply < 0 {
		f.firstReply = len(request.Messages)
	}
	return f
}

// at returns the message at index j, filtered.
func (f *filter) at(j int) *filtered {
	if f.cache[j] == nil {
		f.cache[j] = f.apply(j)
	}
	return f.cache[j]
}

// message returns what is left of the message at index j.
func (f *filter) message(j int) chat.Message {
	if left := f.at(j).message; left != nil {
		return *left
	}
	return f.request.Read(j)
}

func (f *filter) apply(j int) *filtered {
	outline := f.request.Messages[j]
	if note := f.noteAt(j); note != nil {
		return &filtered{Outline: outline, ephemeral: []string{f.request.Read(j).Text}, allEphemeral: true, note: note}
	}
	cutsReminders := len(f.patterns.Reminders) > 0 && f.isNewest(j)
	cutsLines := len(f.patterns.Lines) > 0 && f.mayHaveChangingLines(j)
	if !cutsReminders && !cutsLines {
		return &filtered{Outline: outline}
	}

	m := f.request.Read(j)
	var ephemeral []string
	take := func(left, text string) {
		if text != "" {
			m.Text = left
			ephemeral = append(ephemeral, text)
		}
	}
	if cutsReminders {
		for _, r := range slices.Backward(f.patterns.Reminders) {
			take(r.cut(m.Text))
		}
	}
	if cutsLines {
		take(cutLines(m.Text, f.patterns.Lines))
	}
	empty := strings.TrimSpace(m.Text) == "" && m.Role != chat.Tool
	if ephemeral == nil || empty && f.isWholeTurn(j) {
		return &filtered{Outline: outline}
	}
	return &filtered{Outline: OutlineOf(m), message: &m, ephemeral: ephemeral, allEphemeral: empty}
}

// noteAt returns the pattern by which the message at index j is a moving note, or nil.
func (f *filter) noteAt(j int) *movingNote {
	if note := f.matchNote(j); note != nil && !f.isWholeTurn(j) {
		return note
	}
	return nil
}

func (f *filter) matchNote(j int) *movingNote {
	for k := range f.patterns.Notes {
		note := &f.patterns.Notes[k]
		if note.Role != f.request.Messages[j].Role {
			continue // without parsing the message
		}
		if m := f.request.Read(j); note.matches(&m) {
			return note
		}
	}
	return nil
}

// isWholeTurn reports whether, but for notes before it, the message at index j is all that the next reply answers.
func (f *filter) isWholeTurn(j int) bool {
	sent := f.request.Messages
	if j+1 < len(sent) && !sent[j+1].isReply() {
		return false
	}
	for j--; j >= 0 && !sent[j].isReply(); j-- {
		if f.matchNote(j) == nil {
			return false
		}
	}
	return true
}

// isNewest reports whether the message at index j is no reply and, notes aside, the last of its role.
func (f *filter) isNewest(j int) bool {
	sent := f.request.Messages
	role := sent[j].Role
	if role == chat.Assistant {
		return false
	}
	newest, known := f.newest[role]
	if !known {
		newest = len(sent) - 1
		for newest >= 0 && (sent[newest].Role != role || f.noteAt(newest) != nil) {
			newest--
		}
		f.newest[role] = newest
	}
	return j == newest
}

// mayHaveChangingLines reports whether the message at index j is of a kind in which programs report their state: a
// system message, or a user message that is the newest or comes before the first reply.
func (f *filter) mayHaveChangingLines(j int) bool {
	role := f.request.Messages[j].Role
	return role == chat.System || role == chat.User && (j < f.firstReply || f.isNewest(j))
}
