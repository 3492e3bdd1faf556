package align

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// sifted is a message of a request with its passing text taken out.
type sifted struct {
	Outline
	passing []string
	left    *chat.Message // nil if nothing was taken out
	passes  bool          // nothing is left
	note    int           // if it passes as a note, its index in the habits' Notes plus 1
}

// sieve tells what a request's messages say from what its client is known to add.
type sieve struct {
	Request
	habits     habits
	firstReply int
	newest     map[chat.Role]int // the index of the last message of each role that is no note
	sifted     map[int]*sifted
}

func newSieve(request Request, known habits) *sieve {
	s := &sieve{Request: request, habits: known, newest: map[chat.Role]int{}, sifted: map[int]*sifted{}}
	if s.firstReply = slices.IndexFunc(request.Messages, Outline.isReply); s.firstReply < 0 {
		s.firstReply = len(request.Messages)
	}
	return s
}

// sift returns the message at index j without passing text.
func (s *sieve) sift(j int) *sifted {
	if found := s.sifted[j]; found != nil {
		return found
	}
	result := &sifted{Outline: s.Messages[j]}
	s.sifted[j] = result
	if kind := s.noteAt(j); kind >= 0 {
		*result = sifted{Outline: result.Outline, passing: []string{s.Read(j).Text}, passes: true, note: kind + 1}
		return result
	}
	mayRide := len(s.habits.Riders) > 0 && s.isNewest(j)
	mayChange := len(s.habits.Lines) > 0 && s.mayHaveChangingLines(j)
	if !mayRide && !mayChange {
		return result
	}
	m := s.Read(j)
	passing := s.cut(&m, mayRide, mayChange)
	empty := strings.TrimSpace(m.Text) == "" && m.Role != chat.Tool
	if passing != nil && (!empty || !s.standsAlone(j)) {
		*result = sifted{Outline: OutlineOf(m), passing: passing, left: &m, passes: empty}
	}
	return result
}

// cut takes riders, or changing lines, or both, out of m, and returns them.
func (s *sieve) cut(m *chat.Message, riders, lines bool) (passing []string) {
	take := func(left, text string) {
		if text != "" {
			m.Text = left
			passing = append(passing, text)
		}
	}
	if riders {
		for _, r := range slices.Backward(s.habits.Riders) {
			take(r.cut(m.Text))
		}
	}
	if lines {
		take(cutLines(m.Text, s.habits.Lines))
	}
	return passing
}

// said returns what is left of the message at index j.
func (s *sieve) said(j int) chat.Message {
	if left := s.sift(j).left; left != nil {
		return *left
	}
	return s.Read(j)
}

// noteAt returns the index of the kind of note that the message at index j is, or -1.
func (s *sieve) noteAt(j int) int {
	kind := s.looksLikeNote(j)
	if kind < 0 || s.standsAlone(j) {
		return -1
	}
	return kind
}

func (s *sieve) looksLikeNote(j int) int {
	ofItsRole := func(n note) bool { return n.Role == s.Messages[j].Role }
	if !slices.ContainsFunc(s.habits.Notes, ofItsRole) {
		return -1
	}
	m := s.Read(j)
	return slices.IndexFunc(s.habits.Notes, func(n note) bool { return n.fits(&m) })
}

// standsAlone reports whether, but for notes before it, the message at index j is all that the next reply answers.
func (s *sieve) standsAlone(j int) bool {
	if j+1 < len(s.Messages) && !s.Messages[j+1].isReply() {
		return false
	}
	for j--; j >= 0 && !s.Messages[j].isReply(); j-- {
		if s.looksLikeNote(j) < 0 {
			return false
		}
	}
	return true
}

// isNewest reports whether the message at index j is the last of its role, and so may have a rider.
func (s *sieve) isNewest(j int) bool {
	role := s.Messages[j].Role
	newest, known := s.newest[role]
	if !known && role != chat.Assistant {
		newest = len(s.Messages) - 1
		for newest >= 0 && (s.Messages[newest].Role != role || s.noteAt(newest) >= 0) {
			newest--
		}
		s.newest[role] = newest
	}
	return role != chat.Assistant && j == newest
}

// mayHaveChangingLines reports whether the message at index j is of those in which programs tell of their state.
func (s *sieve) mayHaveChangingLines(j int) bool {
	role := s.Messages[j].Role
	return role == chat.System || role == chat.User && (j < s.firstReply || s.isNewest(j))
}
