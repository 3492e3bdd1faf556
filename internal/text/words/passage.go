package words

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"precis/internal/chat"
)

// A passage is about two lines of a list of search results. Both are in bytes.
const (
	passageLead   = 60 // before the first match
	passageLength = 240
)

// Passage returns the stretch of text around the first of the query's words, in parts of which every second one
// matches.
func Passage(text, query string) (parts []string) {
	m := newMatcher(text, query)
	start := 0 // of the passage, once there are parts
	done := 0  // the end of the last part
	for from, to := range m.pieces(text) {
		if parts != nil && to > start+passageLength {
			return append(parts, text[done:from]+"…")
		}
		if !m.matches(text[from:to]) {
			continue
		}
		if parts == nil {
			start = from - len(chat.Tail(text[:from], passageLead))
			done = start
		}
		parts = append(parts, text[done:from], text[from:to])
		done = to
	}
	if parts == nil {
		return []string{chat.Line(text, passageLength)}
	}
	return append(parts, text[done:])
}

// matcher knows what is to be marked in one text.
type matcher struct {
	words   []string // the query's, in scripts with spaces
	phrases []string // its others, as far as the text has them just as they were typed
	loose   string   // the characters of the rest, which are marked one by one
}

func newMatcher(text, query string) (m matcher) {
	for _, word := range Sought(query) {
		if first, _ := utf8.DecodeRuneInString(word); !unspaced(first) {
			m.words = append(m.words, word)
		}
	}
	for _, phrase := range Phrases(query) {
		if strings.Contains(text, phrase) {
			m.phrases = append(m.phrases, phrase)
		} else {
			m.loose += Fold(phrase)
		}
	}
	return m
}

// pieces yields the start and end of each word of text, each of the phrases in it, and every other character.
func (m matcher) pieces(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from := 0; from < len(text); {
			to := from + m.firstPiece(text[from:])
			if !yield(from, to) {
				return
			}
			from = to
		}
	}
}

func (m matcher) firstPiece(text string) (length int) {
	for _, phrase := range m.phrases {
		if strings.HasPrefix(text, phrase) {
			return len(phrase)
		}
	}
	first, width := utf8.DecodeRuneInString(text)
	if !inSpacedWord(first) {
		return width
	}
	length = len(text) - len(strings.TrimLeftFunc(text, inSpacedWord))
	return length + len(signAfter(text[:length], text[length:]))
}

// matches reports whether a piece is one of the phrases, or it or a part of it starts with one of the words.
func (m matcher) matches(piece string) bool {
	first, _ := utf8.DecodeRuneInString(piece)
	switch {
	case unspaced(first):
		return slices.Contains(m.phrases, piece) || m.loose != "" && strings.Contains(m.loose, Fold(piece))
	case !inSpacedWord(first):
		return false
	}
	return m.startsAny(Searched(piece)) || m.startsAny(Parts(piece))
}

func (m matcher) startsAny(words iter.Seq[string]) bool {
	for word := range words {
		if slices.ContainsFunc(m.words, func(start string) bool { return strings.HasPrefix(word, start) }) {
			return true
		}
	}
	return false
}
