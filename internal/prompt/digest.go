package prompt

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
)

// digest stands in for a summary without the model. It keeps the start of the summary before, then the opening
// words of as many messages as fit: the user's first, and the newest first.
func (s *summariser) digest(previous string, items []window.Item) string {
	chars, tokens := s.view.Policy.SummaryChars, s.cut.SummaryTokens
	take := func(line string) bool {
		c, t := len([]rune(line))+1, s.view.Count(line)+1
		if c > chars || t > tokens {
			return false
		}
		chars, tokens = chars-c, tokens-t
		return true
	}
	if len(items) > 0 {
		previous = wholeSentences(previous, len(s.view.Fit(chat.Head(previous, chars/2), tokens/2)))
	}
	lines := make([]string, len(items)+1)
	if previous = s.bound(previous); take(previous) || len(items) == 0 {
		lines[0] = previous
	}
	for _, requests := range []bool{true, false} {
		for i := len(items) - 1; i >= 0; i-- {
			if m := items[i].Original; m.IsRequest() != requests || items[i].Seq == s.cut.Request {
				continue
			}
			if line := digestLine(items[i].Original); line != "" && !take(line) {
				break
			} else if line != "" {
				lines[i+1] = line
			}
		}
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

func digestLine(m *chat.Message) string {
	const long, short = 140, 80
	switch {
	case m.IsObservation() && m.Failed:
		return m.Tool + " failed: " + chat.Line(m.Text, short)
	case m.IsObservation():
		return ""
	case m.Role != chat.Assistant:
		return "User: " + chat.Line(m.Text, long)
	case len(m.Calls) > 0:
		return "Called " + m.Calls[0].Name + " " + chat.Line(m.Calls[0].Arguments, short)
	}
	return "Assistant: " + chat.Line(m.Text, long)
}
