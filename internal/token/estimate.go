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
	longLetters        // letters past the sixth of a word
	digits
	numbers // runs of digits
	marks   // runs of ASCII punctuation
	moreMarks
	breaks     // runs of white space, other than one space
	moreBreaks // characters in such runs
	accents
	han
	syllables // kana and hangul
	alphabets // Cyrillic, Greek, Arabic, Hebrew and the like
	otherBytes
	features
)

// Estimate is the number of tokens that each feature of a text costs.
type Estimate [features]float64

// Usual returns the estimate for a vocabulary of which nothing is known yet.
func Usual() Estimate {
	return Estimate{
		words: 1.05, longLetters: 0.12, digits: 0.7, numbers: 0.6, marks: 0.8, moreMarks: 0.25, breaks: 0.8, moreBreaks: 0.04,
		accents: 0.8, han: 0.8, syllables: 0.8, alphabets: 0.35, otherBytes: 0.4,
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

func measure(text string) (f [features]float64) {
	last, streak := rune(0), 0
	for _, r := range text {
		if streak++; feature(r) != feature(last) || 'A' <= r && r <= 'Z' && 'a' <= last && last <= 'z' {
			streak = 1
		}
		switch c := feature(r); {
		case c == words && streak > 6:
			f[longLetters]++
		case c == digits:
			f[digits]++
			if streak == 1 {
				f[numbers]++
			}
		case c == marks && streak > 1:
			f[moreMarks]++
		case c == breaks && (streak == 1 && r != ' ' || streak == 2 && last == ' '):
			f[breaks]++
		case c == breaks && streak > 1:
			f[moreBreaks]++
		case c == otherBytes:
			f[otherBytes] += float64(utf8.RuneLen(r))
		case c != breaks && (c != words || streak == 1):
			f[c]++
		}
		last = r
	}
	return f
}

func feature(r rune) int {
	switch {
	case 'a' <= r|0x20 && r|0x20 <= 'z':
		return words
	case '0' <= r && r <= '9':
		return digits
	case r == ' ' || '\t' <= r && r <= '\r':
		return breaks
	case r < ' ':
		return otherBytes
	case r < utf8.RuneSelf:
		return marks
	case 0x4e00 <= r && r <= 0x9fff || 0x3000 <= r && r <= 0x303f || 0xff00 <= r && r <= 0xff65:
		return han
	case 0x3040 <= r && r <= 0x30ff || 0xac00 <= r && r <= 0xd7af:
		return syllables
	case r < 0x370 && unicode.IsLetter(r):
		return accents
	case r < 0x800 && unicode.IsLetter(r):
		return alphabets
	}
	return otherBytes
}

// Calibration fits an estimate to an engine's counts, by least squares on the relative error.
// The zero value is ready to use.
type Calibration struct {
	products [features][features]float64
	targets  [features]float64
}

// Learn notes that the engine counts text as tokens. Earlier lessons slowly fade.
func (c *Calibration) Learn(text string, tokens int) {
	if tokens == 0 {
		return
	}
	const fade, fullWeightAt = 0.97, 200
	f, n := measure(text), float64(tokens)
	weight := min(n/fullWeightAt, 1) / (n * n)
	for i := range f {
		for j := range f {
			c.products[i][j] = fade*c.products[i][j] + weight*f[i]*f[j]
		}
		c.targets[i] = fade*c.targets[i] + weight*f[i]*n
	}
}

// Estimate returns the best fit so far. A feature that has not been met keeps its usual cost.
func (c *Calibration) Estimate() Estimate {
	const pull, rounds = 0.002, 200
	usual := Usual()
	e := usual
	for range rounds {
		for i := range e {
			prior := pull / (usual[i] * usual[i])
			rest := c.targets[i] + prior*usual[i]
			for j := range e {
				if j != i {
					rest -= c.products[i][j] * e[j]
				}
			}
			e[i] = max(rest/(c.products[i][i]+prior), usual[i]/4)
		}
	}
	return e
}
