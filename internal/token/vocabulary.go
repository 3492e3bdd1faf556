package token

import (
	"unicode/utf8"

	"github.com/sugarme/tokenizer/model/bpe"
)

// longText is the most bytes that are counted in the lane for short texts. A long one may take seconds, for which
// no ordinary message should wait. Long ones do wait for each other, since each may take much memory.
const longText = 256 << 10

// Vocabulary counts tokens exactly as llama.cpp does for one model. It is safe for concurrent use.
type Vocabulary struct {
	splitter    splitter
	byteLevel   bool           // the first symbols are bytes; else they are characters, as in SentencePiece
	spacePrefix bool           // SentencePiece puts a space before each stretch of text
	tied        bool           // different tokens share a rank
	letters     map[rune]int32 // the symbol of each byte or character
	bytes       [256]int32     // the same for bytes, quicker
	glued       map[rune]bool  // characters that some token joins to the space after them
	merges      bpe.Merges
	whole       map[string]struct{} // pieces that are one token
	specials    trie

	short, long *lane
}

// Count returns the tokens in text, with control tokens live and none added.
// Each byte that is not UTF-8 counts as U+FFFD, which is how it would reach the engine.
func (v *Vocabulary) Count(text string) int {
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	if len(text) > longText {
		return v.long.count(text)
	}
	return v.short.count(text)
}

// Forget drops the counts that v has remembered.
func (v *Vocabulary) Forget() {
	v.short.forget()
	v.long.forget()
}

// sentencePiece cuts before a space where no token could span the cut. SentencePiece itself never cuts,
// but short pieces can be remembered.
func (v *Vocabulary) sentencePiece(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] != ' ' {
			continue
		}
		if last, _ := utf8.DecodeLastRuneInString(text[:i]); !v.glued[last] {
			return i
		}
	}
	return len(text)
}

// trie finds the tokens that are recognised before any splitting.
type trie struct {
	first [256]bool
	next  map[int32]int32 // by node<<8 | byte
	ends  map[int32]bool
}

func (t *trie) add(token string) {
	if t.next == nil {
		t.next, t.ends = map[int32]int32{}, map[int32]bool{}
	}
	node := int32(0)
	for i := range len(token) {
		edge := node<<8 | int32(token[i])
		if t.next[edge] == 0 {
			t.next[edge] = int32(len(t.next) + 1)
		}
		node, t.first[token[0]] = t.next[edge], true
	}
	t.ends[node] = true
}

// find returns the bounds of the first token in text, the longest there, or the end of text twice.
func (t *trie) find(text string) (start, end int) {
	for start := range len(text) {
		if !t.first[text[start]] {
			continue
		}
		node := int32(0)
		for i := start; i < len(text); i++ {
			if node = t.next[node<<8|int32(text[i])]; node == 0 {
				break
			} else if t.ends[node] {
				end = i + 1
			}
		}
		if end > 0 {
			return start, end
		}
	}
	return len(text), len(text)
}
