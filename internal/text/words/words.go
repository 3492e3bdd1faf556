// Package words makes texts comparable whatever their case and accents.
package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

const (
	lastAccent    = 0x6ff // after Latin, Greek, Cyrillic, Hebrew and Arabic
	firstUnspaced = 0xe00 // Thai; testing it first spares most text the tables
)

// plainer holds the letters whose plain form is not a base with a mark.
var plainer = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ı': "i", 'ς': "σ", '’': "'",
}

// kanaMarks are parts of Japanese words that Unicode puts in no script: the marks of a voiced sound and of a long
// vowel, at full and half width.
var kanaMarks = rangetable.New('\u3099', '\u309a', 'ー', 'ｰ', 'ﾞ', 'ﾟ')

// unspacedScripts leave no spaces between words, or join a word to its endings as Korean does.
var unspacedScripts = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, kanaMarks, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar,
}

// Fold returns text in lower case and without accents. Marks that are letters in their script stay.
func Fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	var out strings.Builder
	for _, r := range norm.NFKD.String(text) {
		r = unicode.ToLower(r)
		isAccent := r <= lastAccent && unicode.Is(unicode.Mn, r)
		if plain, found := plainer[r]; found {
			out.WriteString(plain)
		} else if !isAccent {
			out.WriteRune(r)
		}
	}
	return norm.NFC.String(out.String())
}

// In yields the folded words of text. In a script that leaves no spaces, each two characters together are one,
// and so is each Han character alone.
func In(text string) iter.Seq[string] { return splitter{}.words(text) }

// splitter takes a text apart for In, or for Searched.
type splitter struct{ forSearch bool }

func (s splitter) words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		s.split(Fold(strings.ToValidUTF8(text, " "))+" ", yield)
	}
}

// split yields the words of a text that ends with a space.
func (s splitter) split(text string, yield func(string) bool) {
	start := 0         // of the word so far
	previousWidth := 0 // of the character before, if it is of an unspaced script
	for i, r := range text {
		if inSpacedWord(r) {
			previousWidth = 0
			continue
		}
		if start < i && !s.yieldSpaced(text[start:i], text[i:], yield) { // the word that r ends
			return
		}
		end := i + utf8.RuneLen(r)
		start = end
		if !unspaced(r) {
			previousWidth = 0
			continue
		}
		if !s.yieldUnspaced(text[i-previousWidth:i], text[i-previousWidth:end], r, yield) {
			return
		}
		previousWidth = end - i
	}
}

func (s splitter) yieldSpaced(word, rest string, yield func(string) bool) (more bool) {
	if more := yield(word); !more || !s.forSearch {
		return more
	}
	sign := signAfter(word, rest)
	return sign == "" || yield(word+sign)
}

// yieldUnspaced yields the words that r ends: its pair with the previous character, if any, and perhaps itself.
func (s splitter) yieldUnspaced(previous, pair string, r rune, yield func(string) bool) (more bool) {
	if previous != "" && !yield(pair) {
		return false
	}
	if s.forSearch || unicode.Is(unicode.Han, r) {
		return yield(pair[len(previous):])
	}
	return true
}

func inSpacedWord(r rune) bool {
	wordlike := unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
	return wordlike && !unspaced(r)
}

func unspaced(r rune) bool { return r >= firstUnspaced && unicode.In(r, unspacedScripts...) }
