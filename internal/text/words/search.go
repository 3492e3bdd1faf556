package words

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// Searched is In for the search of the history, where nothing that can be typed may go unfound. So every character
// of a script without spaces is also a word alone, and a name such as C++ also comes with its sign.
func Searched(text string) iter.Seq[string] { return splitter{forSearch: true}.words(text) }

// signAfter returns the sign at the start of rest that belongs to the word before it, as in C++, C++17 and C#, or "".
func signAfter(word, rest string) string {
	if strings.HasPrefix(rest, "++") {
		return "++"
	}
	after, isSharp := strings.CutPrefix(rest, "#")
	next, _ := utf8.DecodeRuneInString(after)
	isAnchor := len(word) > 1 && inSpacedWord(next) // as in index.html#top
	if isSharp && !isAnchor {
		return "#"
	}
	return ""
}

// Sought returns the words that a text needs in order to match query: those of Searched, without those that the word
// beside them holds already.
func Sought(query string) (sought []string) {
	all := slices.Collect(Searched(query))
	for i, word := range all {
		neighbours := all[max(i-1, 0):min(i+2, len(all))]
		if !slices.ContainsFunc(neighbours, func(other string) bool { return implies(other, word) }) {
			sought = append(sought, word)
		}
	}
	return sought
}

// implies reports whether every text with the longer word also has the shorter: a pair has its characters, and a name
// with a sign has the bare name.
func implies(longer, shorter string) bool {
	if first, _ := utf8.DecodeRuneInString(shorter); unspaced(first) {
		return longer != shorter && strings.Contains(longer, shorter)
	}
	sign, found := strings.CutPrefix(longer, shorter)
	return found && sign != "" && sign == signAfter(shorter, sign)
}

// Phrases returns the stretches of query that are in scripts without spaces.
func Phrases(query string) []string {
	return strings.FieldsFunc(query, func(r rune) bool { return !unspaced(r) })
}

// Holds reports whether text has each of the phrases in one piece, in whatever width or composition.
func Holds(text string, phrases []string) bool {
	lacking := slices.DeleteFunc(slices.Clone(phrases), func(p string) bool { return strings.Contains(text, p) })
	if len(lacking) == 0 {
		return true
	}
	folded := Fold(text)
	return !slices.ContainsFunc(lacking, func(p string) bool { return !strings.Contains(folded, Fold(p)) })
}
