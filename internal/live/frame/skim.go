package frame

import (
	"bytes"
	"encoding/json"
)

// maxSkimmed is the longest member, in bytes, that a Skimmer reads.
const maxSkimmed = 2048

// Skimmer finds the type and key of a request that is too large or too broken to parse, wherever in it they stand.
// It is written to, and takes the same little memory for any size.
type Skimmer struct {
	found   struct{ Type, Key string }
	member  []byte // the start of the current member of the outermost object
	depth   int
	quoted  bool
	escaped bool
}

// Request returns what has been found so far.
func (s *Skimmer) Request() *Request {
	s.endMember() // the text may have broken off
	return &Request{Type: Action(s.found.Type), Key: s.found.Key}
}

func (s *Skimmer) Write(text []byte) (int, error) {
	for _, c := range text {
		outermost := s.depth == 1 && !s.quoted
		switch {
		case outermost && (c == ',' || c == '}'):
			s.endMember()
		case s.depth > 0 && len(s.member) < maxSkimmed:
			s.member = append(s.member, c)
		}
		s.track(c)
	}
	return len(text), nil
}

// track follows the strings and brackets.
func (s *Skimmer) track(c byte) {
	switch {
	case s.escaped:
		s.escaped = false
	case c == '"':
		s.quoted = !s.quoted
	case s.quoted:
		s.escaped = c == '\\'
	case c == '{' || c == '[':
		s.depth++
	case c == '}' || c == ']':
		s.depth--
	}
}

func (s *Skimmer) endMember() {
	member := bytes.TrimSpace(s.member)
	if bytes.HasPrefix(member, []byte(`"type"`)) || bytes.HasPrefix(member, []byte(`"key"`)) {
		_ = json.Unmarshal([]byte("{"+string(member)+"}"), &s.found) // one that cannot be read is not found
	}
	s.member = s.member[:0]
}

func skim(data []byte) *Request {
	var s Skimmer
	_, _ = s.Write(data) // it takes everything
	return s.Request()
}
