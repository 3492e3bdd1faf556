package words

import (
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
	wanted := slices.Collect(In(query))
	start := 0 // of the passage, once there are parts
	done := 0  // the end of the last part
	word := 0  // the start of the word so far
	for i, r := range text + " " {
		switch {
		case inSpacedWord(r):
			continue
		case parts != nil && i > start+passageLength:
			return append(parts, text[done:max(word, done)]+"…")
		}
		next := min(i+max(utf8.RuneLen(r), 1), len(text))
		end := i
		if unspaced(r) && word == i {
			end = next // the character is a word of its own
		}
		found := word < end && matches(text[word:end], query, wanted)
		if found && parts == nil {
			start = word - len(chat.Tail(text[:word], passageLead))
			done = start
		}
		if found {
			parts = append(parts, text[done:word], text[word:end])
			done = end
		}
		word = next
	}
	if parts == nil {
		return []string{chat.Line(text, passageLength)}
	}
	return append(parts, text[done:])
}

// matches reports whether word starts with one of wanted, the words of query, or is a character of one.
func matches(word, query string, wanted []string) bool {
	for folded := range In(word) {
		return slices.ContainsFunc(wanted, func(w string) bool {
			first, _ := utf8.DecodeRuneInString(w)
			partOfPair := unspaced(first) && strings.Contains(w, folded)
			return partOfPair || strings.HasPrefix(folded, w)
		})
	}
	return strings.Contains(query, word) // one character of a script without spaces
}
