package token

import (
	"strings"
	"unicode/utf8"
)

// splitter cuts text into the pieces inside which tokens form. Vocabularies give theirs as a regular expression with
// a look-ahead, which Go's regexp lacks, so each is written out here as llama.cpp applies it.
// Both functions return the length of the first part of a text that is not empty.
type splitter struct {
	stretch func(text string) int // a first, coarser cut; nil if there is none
	piece   func(text string) int
}

var splitters = map[string]splitter{
	"gpt2":        {piece: gpt2Piece},
	"smollm":      {stretch: func(text string) int { return apart(text, 1, false) }, piece: gpt2Piece},
	"llama3":      {piece: func(text string) int { return llamaPiece(text, letter, 3) }},
	"qwen2":       {piece: func(text string) int { return llamaPiece(text, letter, 1) }},
	"qwen35":      {piece: func(text string) int { return llamaPiece(text, letter|mark, 1) }},
	"tekken":      {piece: func(text string) int { return casedPiece(text, false, 1) }},
	"gpt-4o":      {piece: func(text string) int { return casedPiece(text, true, 3) }},
	"deepseek-v3": {stretch: func(text string) int { return apart(text, 3, true) }, piece: deepseekPiece},
}

const neither = mark | symbol | tilde | other // not white space, a letter or a number

func gpt2Piece(text string) int {
	if end := contraction(text, 0, false); end > 0 {
		return end
	}
	start := afterBlank(text)
	for _, of := range [...]kind{letter, number, neither} {
		if end := run(text, start, of); end > start {
			return end
		}
	}
	return spaces(text)
}

func llamaPiece(text string, letters kind, mostDigits int) int {
	if end := contraction(text, 0, true); end > 0 {
		return end
	}
	start := afterLead(text, letters|number|newline)
	if end := run(text, start, letters); end > start {
		return end
	}
	return restPiece(text, mostDigits, neither&^letters, "\r\n")
}

// casedPiece also cuts a word before a capital that follows a small letter.
func casedPiece(text string, contractions bool, mostDigits int) int {
	start := afterLead(text, letter|number|newline)
	capitals := run(text, start, upper|caseless)
	end := run(text, capitals, lower|caseless)
	if end == capitals { // no small letter follows, so the piece ends at its last caseless one, if any
		if trimmed := len(strings.TrimRight(text[start:end], "ABCDEFGHIJKLMNOPQRSTUVWXYZ")); trimmed > 0 {
			end = start + trimmed
		}
	}
	switch {
	case end == start:
		return restPiece(text, mostDigits, neither, "\r\n/")
	case contractions:
		return max(end, contraction(text, end, true))
	}
	return end
}

func deepseekPiece(text string) int {
	first, width := at(text, 0)
	if first&(symbol|tilde) != 0 && width == 1 {
		if end := run(text, 1, upper|lower); end > 1 {
			return end
		}
	}
	if end := deepseekWord(text); end > 0 {
		return end
	}
	if first&(number|tilde|other) == 0 {
		return restPiece(text, 0, symbol, "\r\n")
	}
	end := width // what the expression does not match stays together
	for k, width := at(text, end); k&(number|tilde|other) != 0 && deepseekWord(text[end:]) == 0; k, width = at(text, end) {
		end += width
	}
	return end
}

func deepseekWord(text string) int {
	start := afterLead(text, letter|mark|symbol|newline)
	if end := run(text, start, letter|mark); end > start {
		return end
	}
	return 0
}

// restPiece matches what follows the words in most expressions: digits, punctuation with its line end, white space.
func restPiece(text string, mostDigits int, punctuation kind, trailing string) int {
	if end := digitsEnd(text, mostDigits); end > 0 {
		return end
	}
	start := afterBlank(text)
	if end := run(text, start, punctuation); end > start {
		return len(text) - len(strings.TrimLeft(text[end:], trailing))
	}
	if last := strings.LastIndexAny(text[:run(text, 0, white)], "\r\n"); last >= 0 {
		return last + 1
	}
	return spaces(text)
}

// spaces matches white space, but leaves its last character to what follows.
func spaces(text string) int {
	end := run(text, 0, white)
	if _, last := utf8.DecodeLastRuneInString(text[:end]); end < len(text) && end > last {
		return end - last
	}
	return end
}

func digitsEnd(text string, most int) (end int) {
	for range most {
		if k, width := at(text, end); k == number {
			end += width
		}
	}
	return end
}

func afterBlank(text string) int {
	if text[0] == ' ' {
		return 1
	}
	return 0
}

// afterLead skips the one character that may lead a word, which is any but those of the given kinds.
func afterLead(text string, except kind) int {
	if k, width := at(text, 0); k&except == 0 {
		return width
	}
	return 0
}

// contraction returns where an English ending such as 'll that starts at text[i] ends, or 0.
func contraction(text string, i int, anyCase bool) int {
	if i >= len(text) || text[i] != '\'' {
		return 0
	}
	for _, ending := range [...]string{"s", "t", "m", "d", "re", "ve", "ll"} {
		end := i + 1 + len(ending)
		if end <= len(text) && (text[i+1:end] == ending || anyCase && strings.EqualFold(text[i+1:end], ending)) {
			return end
		}
	}
	return 0
}

// apart sets digits, and if asked runs of Chinese and Japanese, apart from the text around them.
func apart(text string, mostDigits int, ideographs bool) int {
	if end := digitsEnd(text, mostDigits); end > 0 {
		return end
	}
	ideograph := func(r rune) bool { return ideographs && (0x4e00 <= r && r <= 0x9fa5 || 0x3040 <= r && r <= 0x30ff) }
	first, _ := utf8.DecodeRuneInString(text)
	for i, r := range text {
		if k, _ := at(text, i); k == number || ideograph(r) != ideograph(first) {
			return i
		}
	}
	return len(text)
}
