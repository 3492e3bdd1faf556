// Package fold makes texts comparable whatever their case and accents.
package fold

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// plainer holds the letters whose plain form is not a base with a mark.
var plainer = map[rune]string{'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ı': "i", 'ς': "σ", '’': "'"}

// Text returns text in lower case and without accents. Marks that are letters in their script stay.
func Text(text string) string {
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

// Words yields the folded words of text. In a script that leaves no spaces, each character is one,
// and each two together.
func Words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text := Text(strings.ToValidUTF8(text, " ")) + " "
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
