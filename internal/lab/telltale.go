package lab

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// Telltale is a small vocabulary that shows how the engine splits some texts. Any two symbols that stand side by side
// in them merge, so a cut in another place soon changes a count. And some longer tokens have no merges, which shows
// whether a whole piece skips them.
type Telltale struct {
	Splitter   string // llama.cpp's name for it
	Characters bool   // the splitter merges characters, and not bytes
	Texts      []string
}

// Write returns the path of an untrained model with the vocabulary, which lasts as long as the test.
func (v Telltale) Write(t testing.TB) string {
	t.Helper()
	var tokens []string
	known := map[string]bool{}
	add := func(token string) {
		if !known[token] {
			known[token] = true
			tokens = append(tokens, token)
		}
	}
	for _, token := range v.firstTokens() {
		add(token)
	}
	var merges []string
	for _, text := range v.Texts {
		symbols := v.symbols(text)
		for i, symbol := range symbols {
			add(symbol)
			if i > 0 && !known[symbols[i-1]+symbol] {
				add(symbols[i-1] + symbol)
				merges = append(merges, symbols[i-1]+" "+symbol)
			}
		}
	}
	keys := metadata{"tokenizer.ggml.tokens": tokens}
	keys.setMerges(v.Splitter, merges)
	path := filepath.Join(t.TempDir(), "telltale.gguf")
	OK(t, writeUntrained(path, "telltale", keys, len(tokens)))
	return path
}

// firstTokens returns those that need no merges.
func (v Telltale) firstTokens() []string {
	tokens := []string{"<mask>"} // llama.cpp refuses Jina's splitters without it
	for b := range 256 {
		if v.Characters {
			tokens = append(tokens, fmt.Sprintf("<0x%02X>", b))
		} else {
			tokens = append(tokens, spellByte(byte(b)))
		}
	}
	for _, whole := range []string{" garden", " river", " window", " morning", "\n\n\n"} {
		tokens = append(tokens, strings.Join(v.symbols(whole), ""))
	}
	return tokens
}

// symbols returns the bytes or characters of text, as a vocabulary spells them.
func (v Telltale) symbols(text string) []string {
	if v.Characters {
		return strings.Split(strings.ReplaceAll(text, " ", "▁"), "")
	}
	symbols := make([]string, len(text))
	for i := range symbols {
		symbols[i] = spellByte(text[i])
	}
	return symbols
}

// spellByte returns the character that stands for a byte: itself if it is printable, or else one from U+0100 on.
func spellByte(b byte) string {
	const softHyphen = 0xad
	r := rune(b)
	switch {
	case r <= ' ':
		r += 0x100
	case 0x7f <= r && r <= 0xa0:
		r += 0x121 - 0x7f
	case r == softHyphen:
		r = 0x143
	}
	return string(r)
}
