package align

import (
	"strings"
	"unicode"

	"precis/internal/chat"
)

// The brackets in which programs put words of their own.
const (
	openers = "<[("
	closers = ">])"
)

// shape returns text with a # for each number, so that what only counts or tells the time keeps one shape.
func shape(text string) string {
	var out strings.Builder
	inNumber := false
	for _, r := range text {
		digit := unicode.IsDigit(r)
		if !digit {
			out.WriteRune(r)
		} else if !inNumber {
			out.WriteByte('#')
		}
		inNumber = digit
	}
	return out.String()
}

// The lengths of an opening, in bytes.
const (
	shortestOpening = 3
	plainOpening    = 16
	labelOpening    = 32
	// longestNumbers is how much shorter than its text an opening's shape may be.
	longestNumbers = 96
)

// opening returns the shape by which a text is known again: its tag or label, or else its first words.
func opening(text string) string {
	line, _, _ := strings.Cut(chat.Head(strings.TrimSpace(text), labelOpening+longestNumbers), "\n")
	line = chat.Head(shape(line), labelOpening)
	if end := strings.IndexAny(line, ">]:"); end >= shortestOpening {
		return line[:end+1]
	}
	return strings.TrimSpace(chat.Head(line, plainOpening))
}

func opensWith(text, opening string) bool {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	if words, _, _ := strings.Cut(opening, "#"); !strings.HasPrefix(text, words) {
		return false // as most texts show without being shaped
	}
	return strings.HasPrefix(shape(chat.Head(text, len(opening)+longestNumbers)), opening)
}

// commonStart returns the whole characters that a and b both start with.
func commonStart(a, b string) string {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return chat.Head(a, n)
}

func startsWithAny(text, characters string) bool {
	return text != "" && strings.IndexByte(characters, text[0]) >= 0
}

func distance(a, b int) int { return max(a-b, b-a) }
