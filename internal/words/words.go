// Package words makes texts comparable whatever their case and accents.
package words

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"precis/internal/chat"
)

// plainer holds the letters whose plain form is not a base with a mark.
var plainer = map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ı': "i", 'ς': "σ", '’': "'"}

// Fold returns text in lower case and without accents. Marks that are letters in their script stay.
func Fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	const lastAccent = 0x6ff // after Latin, Greek, Cyrillic, Hebrew and Arabic
	var out strings.Builder
	for _, r := range norm.NFKD.String(text) {
		if r = unicode.ToLower(r); plainer[r] != "" {
			out.WriteString(plainer[r])
		} else if r > lastAccent || !unicode.Is(unicode.Mn, r) {
			out.WriteRune(r)
		}
	}
	return norm.NFC.String(out.String())
}

// In yields the folded words of text. In a script that leaves no spaces, each character is one,
// and each two together.
func In(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text := Fold(strings.ToValidUTF8(text, " ")) + " "
		start, previous := 0, -1
		for i, r := range text {
			if !unspaced(r) && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) {
				previous = -1
				continue
			}
			end := i + utf8.RuneLen(r)
			if start < i && !yield(text[start:i]) || unspaced(r) && (previous >= 0 && !yield(text[previous:end]) || unicode.Is(unicode.Han, r) && !yield(text[i:end])) {
				return
			}
			if start, previous = end, -1; unspaced(r) {
				previous = i
			}
		}
	}
}

func unspaced(r rune) bool {
	return r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// Passage returns the stretch of text around the first of the query's words, in parts of which every second one matches.
func Passage(text, query string) (parts []string) {
	const before, length = 60, 240
	wanted := slices.Collect(In(query))
	matches := func(word string) bool {
		for folded := range In(word) {
			return slices.ContainsFunc(wanted, func(w string) bool {
				return strings.HasPrefix(folded, w) || unspaced([]rune(w)[0]) && strings.Contains(w, folded)
			})
		}
		return strings.Contains(query, word) // one character of a script without spaces
	}
	start, done, word := -1, 0, 0
	for i, r := range text + " " {
		letter := !unspaced(r) && (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r))
		if start >= 0 && i > start+length && !letter {
			return append(parts, text[done:max(word, done)]+"…")
		}
		if letter {
			continue
		}
		end, next := i, min(i+max(utf8.RuneLen(r), 1), len(text))
		if unspaced(r) && word == i {
			end = next
		}
		if word < end && matches(text[word:end]) {
			if start < 0 {
				start = word - len(chat.Tail(text[:word], before))
				done = start
			}
			parts, done = append(parts, text[done:word], text[word:end]), end
		}
		word = next
	}
	if start < 0 {
		return []string{chat.Line(text, length)}
	}
	return append(parts, text[done:])
}
