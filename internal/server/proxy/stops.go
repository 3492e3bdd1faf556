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

// checkStops refuses a member whose stop sequences are past the limits. A single one need not be in a list.
func checkStops(name string, member gjson.Result) error {
	sequences := member.Array()
	isWrong := func(s gjson.Result) bool { return s.Type != gjson.String || len(s.Str) > maxStopLength }
	if len(sequences) > maxStops || slices.ContainsFunc(sequences, isWrong) {
		return badRequest("%s must be at most %d texts, each of at most %s bytes. Send fewer or shorter ones.",
			name, maxStops, chat.Number(maxStopLength))
	}
	return nil
}

// stopScanner looks for a client's stop sequences in a streamed reply. An engine could, but most do not say which one
// they met, or even that they met one.
type stopScanner struct {
	sequences []string
	held      string // the end of the reply so far, if it may be the start of a sequence
}

// stopMet ends a reply at a stop sequence.
type stopMet struct{ sequence string }

func (stopMet) Error() string { return "the reply met a stop sequence" }

// scan takes the next piece of the reply. It returns the text that is safe to send, and any sequence that it has met.
func (s *stopScanner) scan(text string) (passed, met string) {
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
		end = min(end, partialMatchStart(text, sequence))
	}
	s.held = text[end:]
	return text[:end], ""
}

// flush returns the text that is still held back, once the reply has ended.
func (s *stopScanner) flush() string {
	held := s.held
	s.held = ""
	return held
}

// partialMatchStart returns the index from which text is the start of sequence, or its length.
func partialMatchStart(text, sequence string) int {
	for i := max(len(text)-len(sequence), 0); i < len(text); i++ {
		if strings.HasPrefix(sequence, text[i:]) {
			return i
		}
	}
	return len(text)
}

// cut returns the reply as far as the stop sequence. The engine was cancelled before it could give the usage.
func (m stopMet) cut(reply chat.Message, sent turn.Prompt) chat.Message {
	reply.Usage = estimatedUsage(reply, sent)
	reply.Text, _, _ = strings.Cut(reply.Text, m.sequence)
	reply.Calls = nil
	return reply
}
