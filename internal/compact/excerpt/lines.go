package excerpt

import (
	"cmp"
	"strings"

	"precis/internal/chat"
)

// line is a line of the text, or a piece of one that is too long.
type line struct {
	chat.Span
	words      string // without noise, and without white space at its ends
	shape      uint64 // a hash of words, in which all numbers are alike
	isBlank    bool
	isRepeated bool // many lines have its shape
}

// split returns the lines of a text, with those of over longest bytes in pieces.
func split(text string, longest int) []line {
	lines := make([]line, 0, strings.Count(text, "\n")+1)
	add := func(start, length int) {
		l := line{Span: chat.Span{Start: start, End: start + length}}
		l.words = strings.TrimSpace(withoutNoise(text[l.Start:l.End]))
		l.isBlank = l.words == ""
		l.shape = shapeOf(l.words)
		lines = append(lines, l)
	}
	start := 0
	for rest := range strings.Lines(text) {
		isLong := len(lastDrawn(rest)) > longest
		for isLong && len(rest) > piece {
			length := firstPiece(rest)
			add(start, length)
			start += length
			rest = rest[length:]
		}
		add(start, len(rest))
		start += len(rest)
	}
	markRepeats(lines)
	return lines
}

// firstPiece returns the length of the first piece of a long line. It ends with a record, a sentence or a word.
func firstPiece(text string) int {
	head := chat.Head(text, piece)
	if end := strings.Index(head, "},"); end >= 0 {
		return end + len("},")
	}
	for _, ending := range []string{". ", "。", `,"`, ", ", " "} {
		end := strings.LastIndex(head, ending) + len(strings.TrimSuffix(ending, `"`))
		if end > piece/4 && !chat.SplitsNumber(text, end) {
			return end
		}
	}
	return max(cmp.Or(len(chat.Opening(text, piece)), len(head)), 1)
}

// shapeOf returns the FNV-1a hash of a line in which each run of digits is one 0.
func shapeOf(words string) (shape uint64) {
	const (
		offset = 14695981039346656037
		prime  = 1099511628211
	)
	shape = offset
	for i := range len(words) {
		c := words[i]
		switch {
		case isDigit(c) && i > 0 && isDigit(words[i-1]), c == ' ' && words[i-1] == ' ':
			continue
		case isDigit(c):
			c = '0'
		}
		shape = (shape ^ uint64(c)) * prime
	}
	return shape
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func markRepeats(lines []line) {
	counts := make(map[uint64]int32, len(lines)/4)
	for i := range lines {
		counts[lines[i].shape]++
	}
	for i := range lines {
		hasWords := strings.Contains(lines[i].words, " ") // a closing bracket is repeated too, and is wanted
		lines[i].isRepeated = hasWords && counts[lines[i].shape] >= manyRepeats
	}
}
