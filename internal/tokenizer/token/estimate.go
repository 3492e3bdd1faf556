// Package token counts text as a model's tokenizer would: exactly with its vocabulary, or else by an estimate.
// It builds for the browser as well as the server.
package token

import (
	"math"
	"unicode"
	"unicode/utf8"
)

// The features of a text that an estimate weighs.
const (
	words       = iota // runs of ASCII letters; a capital after a small letter starts a new one
	longLetters        // letters past the first shortWord of a word
	digits
	numbers    // runs of digits
	marks      // runs of ASCII punctuation
	moreMarks  // characters in such runs, after the first
	breaks     // runs of white space, other than one space
	moreBreaks // characters in such runs
	accents
	han
	syllables // kana and hangul
	alphabets // Cyrillic, Greek, Arabic, Hebrew and the like
	otherBytes
	features
)

// shortWord is the most letters of a word that is usually one token.
const shortWord = 6

// Estimate is the number of tokens that each feature of a text costs.
type Estimate [features]float64

// Usual returns the estimate for a vocabulary of which nothing is known yet.
func Usual() Estimate {
	return Estimate{
		words:       1.05,
		longLetters: 0.12,
		digits:      0.7,
		numbers:     0.6,
		marks:       0.8,
		moreMarks:   0.25,
		breaks:      0.8,
		moreBreaks:  0.04,
		accents:     0.8,
		han:         0.8,
		syllables:   0.8,
		alphabets:   0.35,
		otherBytes:  0.4,
	}
}

// Count estimates the tokens in text.
func (e Estimate) Count(text string) int {
	total := 0.0
	for i, n := range measure(text) {
		total += float64(e[i] * n) // the conversion forbids a fused multiply-add, so that all platforms agree
	}
	return int(math.Ceil(total))
}

// tally is how often each feature occurs in a text.
type tally [features]float64

func measure(text string) tally {
	var (
		t        tally
		last     rune
		lastKind = otherBytes
		streak   int // the place of a character in its run, from 1
	)
	for _, r := range text {
		kind := feature(r)
		newWord := isUpper(r) && isLower(last)
		if kind != lastKind || newWord {
			streak = 0
		}
		streak++
		if kind == breaks {
			t.addWhite(r, last, streak)
		} else {
			t.add(kind, r, streak)
		}
		last = r
		lastKind = kind
	}
	return t
}

func (t *tally) add(kind int, r rune, streak int) {
	switch kind {
	case words:
		if streak == 1 {
			t[words]++
		} else if streak > shortWord {
			t[longLetters]++
		}
	case digits:
		t[digits]++
		if streak == 1 {
			t[numbers]++
		}
	case marks:
		if streak == 1 {
			t[marks]++
		} else {
			t[moreMarks]++
		}
	case otherBytes:
		t[otherBytes] += float64(utf8.RuneLen(r))
	default:
		t[kind]++
	}
}

func (t *tally) addWhite(r, last rune, streak int) {
	switch {
	case streak == 1 && r == ' ': // free so far, as part of the next word
	case streak == 1, streak == 2 && last == ' ':
		t[breaks]++
	default:
		t[moreBreaks]++
	}
}

// feature returns the feature that a run of characters like r counts as.
func feature(r rune) int {
	const greekStart, threeBytesStart = 0x370, 0x800
	switch {
	case isLower(r), isUpper(r):
		return words
	case within(r, '0', '9'):
		return digits
	case r == ' ', within(r, '\t', '\r'):
		return breaks
	case r < ' ':
		return otherBytes
	case r < utf8.RuneSelf:
		return marks
	case isCommonHan(r), within(r, 0x3000, 0x303f), within(r, 0xff00, 0xff65): // with its punctuation and wide forms
		return han
	case isKana(r), isHangul(r):
		return syllables
	case r < greekStart && unicode.IsLetter(r):
		return accents
	case r < threeBytesStart && unicode.IsLetter(r):
		return alphabets
	}
	return otherBytes
}
