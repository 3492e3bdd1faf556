package words

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// LongVowels are the Japanese mark of a long vowel, at full and half width. Unicode puts it in no script, so for In it
// is a word of its own, and all that is left of サーバー.
const LongVowels = "ーｰ"

// asKatakana puts a rare mark that does belong to katakana in the place of a long vowel's.
var asKatakana = strings.NewReplacer("ー", "ヽ", "ｰ", "ヽ")

func isLongVowel(r rune) bool { return r >= firstUnspaced && strings.ContainsRune(LongVowels, r) }

// Searched is In for the search of the history, where a long vowel pairs with its neighbours as any kana does.
func Searched(text string) iter.Seq[string] { return In(asKatakana.Replace(text)) }

// Sought returns the words that a text needs in order to match query: those of Searched, without the characters that
// a pair holds already.
func Sought(query string) (sought []string) {
	all := slices.Collect(Searched(query))
	for i, word := range all {
		r, width := utf8.DecodeRuneInString(word)
		neighbours := all[max(i-1, 0):min(i+2, len(all))]
		isItsPair := func(other string) bool { return other != word && strings.Contains(other, word) }
		if width < len(word) || !unspaced(r) || !slices.ContainsFunc(neighbours, isItsPair) {
			sought = append(sought, word)
		}
	}
	return sought
}

// Phrases returns the stretches of query that are in scripts without spaces.
func Phrases(query string) []string {
	return strings.FieldsFunc(query, func(r rune) bool { return !unspaced(r) && !isLongVowel(r) })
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
