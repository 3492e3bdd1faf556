package excerpt

import (
	"strings"

	"precis/internal/chat"
)

// maxQuestion is the most bytes of a question that comes in one message with a document.
const maxQuestion = 1000

// Questions returns the two places where a message that holds a document may ask about it: its first and its last
// paragraph, or line or sentence if that is too long. The likelier goes first, which is a guess.
func Questions(text string) [2]chat.Span {
	start := len(text) - len(strings.TrimLeft(text, " \t\r\n"))
	end := max(len(strings.TrimRight(text, " \t\r\n")), start)
	head, tail := chat.Head(text[start:end], maxQuestion), chat.Tail(text[start:end], maxQuestion)

	first, last := chat.Span{Start: start, End: start + len(head)}, chat.Span{Start: end - len(tail), End: end}
	firstOdds, lastOdds := 0, 0
	// From the weakest break to the strongest. A question is mostly set apart by a blank line.
	for strength, breaks := range [][]string{{". ", "? ", ": ", "。", "？"}, {"\n"}, {"\n\n", "\r\n\r\n"}} {
		for _, mark := range breaks {
			if at := strings.Index(head, mark); at >= 0 && !introduces(first.In(text)) {
				first.End, firstOdds = start+at+len(mark), strength
			}
			if at := strings.LastIndex(tail, mark); at >= 0 {
				last.Start, lastOdds = end-len(tail)+at+len(mark), strength
			}
		}
	}
	firstAsks := introduces(first.In(text)) || strings.ContainsAny(first.In(text), "?？")
	lastAsks := strings.ContainsAny(last.In(text), "?？")
	if firstAsks && !lastAsks || firstAsks == lastAsks && firstOdds > lastOdds {
		return [2]chat.Span{first, last}
	}
	return [2]chat.Span{last, first}
}

// introduces reports whether some lines end with a colon.
func introduces(lines string) bool {
	lines, isWhole := strings.CutSuffix(lines, "\n")
	lines = strings.TrimSpace(lines)
	return isWhole && (strings.HasSuffix(lines, ":") || strings.HasSuffix(lines, "："))
}
