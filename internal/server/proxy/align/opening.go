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

// normalizeNumbers returns text with a # for each run of digits, so that a counter or a clock always reads the same.
func normalizeNumbers(text string) string {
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

// opening returns the start by which a text is recognised again: its tag or label, or else its first words. Numbers
// are normalized.
func opening(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line = chat.Head(normalizeNumbers(line), labelOpening)
	if end := strings.IndexAny(line, ">]:"); end >= minOpening {
		return line[:end+1]
	}
	return strings.TrimSpace(chat.Head(line, wordsOpening))
}

// opensWith reports whether text starts with an opening, after any white space.
func opensWith(text, opening string) bool {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	for _, want := range opening {
		rest := strings.TrimPrefix(text, string(want))
		if want == '#' && len(rest) == len(text) {
			rest = strings.TrimLeftFunc(text, unicode.IsDigit)
		}
		if len(rest) == len(text) {
			return false
		}
		text = rest
	}
	return true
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
