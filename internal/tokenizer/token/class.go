package token

import (
	"unicode"
	"unicode/utf8"
)

// kind is a set of the character classes that splitters tell apart.
type kind uint16

const (
	upper       kind = 1 << iota // A to Z
	lower                        // a to z
	chinese                      // a Han character
	otherLetter                  // any other letter
	mark                         // a combining mark
	number
	blank   // the space itself
	newline // CR or LF
	space   // any other white space
	symbol  // punctuation or a symbol
	tilde   // which llama.cpp's expressions do not take for a symbol
	other

	caseless = chinese | otherLetter // llama.cpp knows case only in ASCII
	letter   = upper | lower | caseless
	white    = blank | newline | space
	neither  = mark | symbol | tilde | other // not white space, a letter or a number
)

// ascii holds the class of each ASCII character, since most text is made of them.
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
	case isUpper(r):
		return upper
	case isLower(r):
		return lower
	case r == '~':
		return tilde
	case r == ' ':
		return blank
	case r == '\r', r == '\n':
		return newline
	case isCommonHan(r): // this and the next only spare a search of Unicode's tables
		return chinese
	case isHangul(r):
		return otherLetter
	case unicode.IsLetter(r):
		if isRareHan(r) {
			return chinese
		}
		return otherLetter
	case unicode.IsNumber(r):
		return number
	case unicode.Is(unicode.White_Space, r):
		return space
	case unicode.IsMark(r):
		return mark
	case unicode.IsPunct(r), unicode.IsSymbol(r):
		return symbol
	}
	return other
}

func within(r, first, last rune) bool { return first <= r && r <= last }

func isUpper(r rune) bool     { return within(r, 'A', 'Z') }
func isLower(r rune) bool     { return within(r, 'a', 'z') }
func isCommonHan(r rune) bool { return within(r, 0x4e00, 0x9fff) }
func isKana(r rune) bool      { return within(r, 0x3040, 0x30ff) }
func isHangul(r rune) bool    { return within(r, 0xac00, 0xd7a3) }

// isRareHan reports whether a letter is in the other blocks that llama.cpp takes for Han.
func isRareHan(r rune) bool {
	return within(r, 0x3400, 0x4dbf) || // extension A
		within(r, 0x20000, 0x2ebef) || // extensions B to F
		within(r, 0xf900, 0xfaff) || // compatibility ideographs
		within(r, 0x2f800, 0x2fa1f) // and their supplement
}

// run returns where the run of characters of these kinds that starts at text[i] ends.
func run(text string, i int, of kind) int {
	for i < len(text) {
		if c := text[i]; c < utf8.RuneSelf { // at is too large to be inlined
			if ascii[c]&of == 0 {
				break
			}
			i++
			continue
		}
		k, width := at(text, i)
		if k&of == 0 {
			break
		}
		i += width
	}
	return i
}
