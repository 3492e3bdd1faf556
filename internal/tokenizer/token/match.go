package token

import (
	"strings"
	"unicode/utf8"
)

// This file has the parts that several splitters' expressions share.

// restPiece matches what follows the words in most expressions: digits, punctuation with its line end, white space.
func restPiece(text string, mostDigits int, punctuation kind, trailing string) int {
	if end := digitsEnd(text, mostDigits); end > 0 {
		return end
	}
	start := afterBlank(text)
	if end := run(text, start, punctuation); end > start {
		return skip(text, end, trailing)
	}
	whiteSpace := text[:run(text, 0, white)]
	if last := strings.LastIndexAny(whiteSpace, "\r\n"); last >= 0 {
		return last + 1
	}
	return spaces(text)
}

// skip returns where the run of these characters that starts at text[i] ends.
func skip(text string, i int, characters string) int {
	return len(text) - len(strings.TrimLeft(text[i:], characters))
}

// spaces matches white space, but leaves its last character to what follows.
func spaces(text string) int {
	end := run(text, 0, white)
	_, lastWidth := utf8.DecodeLastRuneInString(text[:end])
	if end < len(text) && end > lastWidth {
		return end - lastWidth
	}
	return end
}

// digitsEnd returns where the digits at the start of text end, taking no more than most.
func digitsEnd(text string, most int) int {
	end := 0
	for range most {
		k, width := at(text, end)
		if k != number {
			break
		}
		end += width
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

// contraction returns where an English ending such as 'll or 'LL that starts at text[i] ends, or 0.
func contraction(text string, i int) int {
	if i >= len(text) || text[i] != '\'' {
		return 0
	}
	for _, ending := range [...]string{"'s", "'t", "'m", "'d", "'re", "'ve", "'ll"} {
		end := i + len(ending)
		if end <= len(text) && strings.EqualFold(text[i:end], ending) {
			return end
		}
	}
	return 0
}
