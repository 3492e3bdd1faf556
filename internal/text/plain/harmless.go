package plain

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// controlPictures is where Unicode's pictures of the ASCII control characters start.
const controlPictures = 0x2400

// reordering holds the characters that embed, override or isolate the direction of text.
const reordering = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"

// Harmless returns text with each control character but tab and line feed made visible, so that it cannot drive a
// terminal.
func Harmless(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n', r == '\t':
			return r
		case r < ' ':
			return controlPictures + r
		case unicode.IsControl(r), strings.ContainsRune(reordering, r):
			return utf8.RuneError
		}
		return r
	}, text)
}
