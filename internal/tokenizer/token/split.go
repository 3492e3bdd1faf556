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
	piece   func(text string) int // nil if the vocabulary merges characters, and has no notion of a word
}

// byteLevel reports whether merging starts from bytes, and not from characters as in SentencePiece.
func (s splitter) byteLevel() bool { return s.piece != nil }

// The most digits in one piece.
const (
	noDigits    = 0
	oneDigit    = 1
	threeDigits = 3
)

// sentencePiece is the name of the splitter that does not split.
const sentencePiece = ""

var splitters = map[string]splitter{
	sentencePiece: {},
	"gemma4":      {stretch: lineStretch},
	"gpt2":        {piece: gpt2Piece},
	"smollm":      {stretch: smollmStretch, piece: gpt2Piece},
	"llama3":      {piece: func(text string) int { return llamaPiece(text, letter, threeDigits) }},
	"qwen2":       {piece: func(text string) int { return llamaPiece(text, letter, oneDigit) }},
	"qwen35":      {piece: func(text string) int { return llamaPiece(text, letter|mark, oneDigit) }},
	"tekken":      {piece: tekkenPiece},
	"gpt-4o":      {piece: gpt4oPiece},
	"kimi-k2":     {piece: kimiPiece},
	"deepseek-v3": {stretch: deepseekStretch, piece: deepseekPiece},
}

// lineStretch takes a line without its end, or a run of line feeds.
func lineStretch(text string) int {
	switch end := strings.IndexByte(text, '\n'); end {
	case -1:
		return len(text)
	case 0:
		return skip(text, 0, "\n")
	default:
		return end
	}
}

func gpt2Piece(text string) int {
	if end := contraction(text, 0); end > 0 && run(text, 1, lower) >= end { // small letters only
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

// smollmStretch sets each digit apart.
func smollmStretch(text string) int {
	if end := digitsEnd(text, oneDigit); end > 0 {
		return end
	}
	return run(text, 0, ^number)
}

func llamaPiece(text string, letters kind, mostDigits int) int {
	if end := contraction(text, 0); end > 0 {
		return end
	}
	start := afterLead(text, letters|number|newline)
	if end := run(text, start, letters); end > start {
		return end
	}
	return restPiece(text, mostDigits, neither&^letters, "\r\n")
}

func tekkenPiece(text string) int {
	if end := casedWord(text); end > 0 {
		return end
	}
	return restPiece(text, oneDigit, neither, "\r\n/")
}

func gpt4oPiece(text string) int {
	if end := casedWord(text); end > 0 {
		return max(end, contraction(text, end))
	}
	return restPiece(text, threeDigits, neither, "\r\n/")
}

// casedWord returns the end of a word that stops before a capital that follows a small letter, or 0.
func casedWord(text string) int {
	start := afterLead(text, letter|number|newline)
	capitals := run(text, start, upper|caseless)
	if end := run(text, capitals, lower|caseless); end > capitals {
		return end
	}
	if capitals == start {
		return 0
	}
	// No small letter follows, so the word ends at its last caseless one, if it has any.
	if trimmed := strings.TrimRight(text[start:capitals], "ABCDEFGHIJKLMNOPQRSTUVWXYZ"); trimmed != "" {
		return start + len(trimmed)
	}
	return capitals
}

// kimiPiece keeps Chinese apart from other letters. Kimi's own expression also cuts at capitals; llama.cpp does not.
func kimiPiece(text string) int {
	if end := run(text, 0, chinese); end > 0 {
		return end
	}
	start := afterLead(text, letter|number|newline)
	if end := run(text, start, letter&^chinese); end > start {
		return max(end, contraction(text, end))
	}
	return restPiece(text, threeDigits, neither, "\r\n")
}

// deepseekStretch sets digits, and runs of Chinese and Japanese, apart from the text around them.
func deepseekStretch(text string) int {
	if end := digitsEnd(text, threeDigits); end > 0 {
		return end
	}
	first, _ := utf8.DecodeRuneInString(text)
	inIdeographs := deepseekIdeograph(first)
	for i, r := range text {
		k, _ := at(text, i)
		if k == number || deepseekIdeograph(r) != inIdeographs {
			return i
		}
	}
	return len(text)
}

func deepseekIdeograph(r rune) bool { return within(r, '一', '龥') || isKana(r) }

func deepseekPiece(text string) int {
	const unmatched = number | tilde | other // no part of the expression starts with these, unless a word follows
	first, width := at(text, 0)
	if first&(symbol|tilde) != 0 && width == 1 {
		if end := run(text, 1, upper|lower); end > 1 {
			return end
		}
	}
	if end := deepseekWord(text); end > 0 {
		return end
	}
	if first&unmatched == 0 {
		return restPiece(text, noDigits, symbol, "\r\n")
	}
	end := width
	for { // what the expression does not match stays together
		k, width := at(text, end)
		if k&unmatched == 0 || deepseekWord(text[end:]) > 0 {
			return end
		}
		end += width
	}
}

func deepseekWord(text string) int {
	start := afterLead(text, letter|mark|symbol|newline)
	if end := run(text, start, letter|mark); end > start {
		return end
	}
	return 0
}
