package token

import (
	"unicode"
	"unicode/utf8"
)

// kind is a set of the character classes that splitters tell apart.
type kind uint16

const (
	upper    kind = 1 << iota // A to Z
	lower                     // a to z
	caseless                  // any other letter: llama.cpp knows case only in ASCII
	mark                      // a combining mark
	number
	blank   // the space itself
	newline // CR or LF
	space   // any other white space
	symbol  // punctuation or a symbol
	tilde   // which llama.cpp's expressions do not take for a symbol
	other

	letter = upper | lower | caseless
	white  = blank | newline | space
)

var ascii = func() (table [utf8.RuneSelf]kind) {
	for r := range len(table) {
		table[r] = classify(rune(r))
	}
	return table
}()

// at returns the class and width of the character at text[i], or zeros at the end.
func at(text string, i int) (kind, int) {
	if i >= len(text) {
		return 0, 0
	}
	if c := text[i]; c < utf8.RuneSelf {
		return ascii[c], 1
	}
	r, width := utf8.DecodeRuneInString(text[i:])
	return classify(r), width
}

func classify(r rune) kind {
	switch {
	case 'A' <= r && r <= 'Z':
		return upper
	case 'a' <= r && r <= 'z':
		return lower
	case r == '~':
		return tilde
	case r == ' ':
		return blank
	case r == '\r' || r == '\n':
		return newline
	case 0x4e00 <= r && r <= 0x9fff || 0xac00 <= r && r <= 0xd7a3 || unicode.IsLetter(r):
		return caseless
	case unicode.IsNumber(r):
		return number
	case unicode.Is(unicode.White_Space, r):
		return space
	case unicode.IsMark(r):
		return mark
	case unicode.IsPunct(r) || unicode.IsSymbol(r):
		return symbol
	}
	return other
}

// run returns where the run of characters of these kinds that starts at text[i] ends.
func run(text string, i int, of kind) int {
	for i < len(text) {
		if c := text[i]; c < utf8.RuneSelf {
			if ascii[c]&of == 0 {
				break
			}
			i++
		} else if k, width := at(text, i); k&of != 0 {
			i += width
		} else {
			break
		}
	}
	return i
}
