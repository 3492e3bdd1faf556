package token

import "strings"

// A vocabulary's files spell a token in one of two ways, neither of which has a real space.

// spaceMark stands for a space in a vocabulary that merges characters.
const spaceMark = '▁'

// byteOf gives the byte that each character of a byte-level vocabulary stands for: a printable byte is itself,
// and the others follow U+00FF in order.
var byteOf = func() map[rune]byte {
	table := map[rune]byte{}
	next := rune(256)
	for b := range rune(256) {
		if within(b, '!', '~') || within(b, '¡', '¬') || within(b, '®', 'ÿ') {
			table[b] = byte(b)
		} else {
			table[next] = byte(b)
			next++
		}
	}
	return table
}()

// byteLevelText returns the text of a byte-level token, or "" if merging cannot make it.
func byteLevelText(token string) string {
	text := make([]byte, 0, len(token))
	for _, r := range token {
		b, ok := byteOf[r]
		if !ok {
			return ""
		}
		text = append(text, b)
	}
	return string(text)
}

// characterText returns the text of a token that is made of characters, or "" if merging cannot make it.
func characterText(token string) string {
	if strings.Contains(token, " ") {
		return "" // only a special token has a real space
	}
	return strings.ReplaceAll(token, string(spaceMark), " ")
}
