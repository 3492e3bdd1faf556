package proxy

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/turn"
)

// Limits of a request's stop sequences. Every piece of a reply is compared with each.
const (
	maxStops      = 256
	maxStopLength = 1024 // bytes
)

// checkStops refuses a member whose stop sequences are past the limits. One alone need not be in a list.
func checkStops(name string, member gjson.Result) error {
	sequences := member.Array()
	isWrong := func(s gjson.Result) bool { return s.Type != gjson.String || len(s.Str) > maxStopLength }
	if len(sequences) > maxStops || slices.ContainsFunc(sequences, isWrong) {
		return bad("%s must be at most %d texts, each of at most %s bytes. Send fewer or shorter ones.",
			name, maxStops, chat.Number(maxStopLength))
	}
	return nil
}

// stops watches a reply for a client's stop sequences. An engine could, but most do not say which one they met, or
// even that they met one.
type stops struct {
	sequences []string
	held      string // the end of the reply so far, with which one may be starting
}

// stopMet ends a reply at a stop sequence.
type stopMet struct{ sequence string }

func (stopMet) Error() string { return "the reply met a stop sequence" }

// take returns as much more of the reply as is known to come before any stop sequence, and the one that it has met.
func (s *stops) take(text string) (passed, met string) {
	text = s.held + text
	s.held = ""
	end := len(text)
	for _, sequence := range s.sequences {
		if at := strings.Index(text, sequence); at >= 0 && at < end {
			end, met = at, sequence
		}
	}
	if met != "" {
		return text[:end], met
	}
	for _, sequence := range s.sequences {
		end = min(end, startOfPart(text, sequence))
	}
	s.held = text[end:]
	return text[:end], ""
}

// rest returns what was held back in vain, once the reply has ended.
func (s *stops) rest() string {
	held := s.held
	s.held = ""
	return held
}

// startOfPart returns the index from which text is the start of sequence, or its length.
func startOfPart(text, sequence string) int {
	for i := max(len(text)-len(sequence), 0); i < len(text); i++ {
		if strings.HasPrefix(sequence, text[i:]) {
			return i
		}
	}
	return len(text)
}

// cut returns the reply as far as the stop sequence. The engine was cut off before its own account of it.
func (m stopMet) cut(reply chat.Message, sent turn.Prompt) chat.Message {
	reply.Usage = ownCount(reply, sent)
	reply.Text, _, _ = strings.Cut(reply.Text, m.sequence)
	reply.Calls = nil
	return reply
}
