package token

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/sugarme/tokenizer/model/bpe"
)

// The bounds of what a vocabulary remembers: how many pieces, and of how many bytes each.
const (
	maxSeen      = 1 << 16
	maxSeenPiece = 256
)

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

	mu      sync.Mutex
	seen    map[string]int32
	symbols []int32
	loop    loop
}

// Count returns the tokens in text, with control tokens live and none added.
// Each byte that is not UTF-8 counts as U+FFFD, which is how it would reach the engine.
func (v *Vocabulary) Count(text string) int {
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	n := 0
	for text != "" {
		start, end := v.specials.find(text)
		if start > 0 && v.spacePrefix {
			n += v.countPlain(" " + text[:start])
		} else {
			n += v.countPlain(text[:start])
		}
		if text = text[end:]; end > start {
			n++
		}
	}
	return n
}

// Forget drops the counts that v has remembered.
func (v *Vocabulary) Forget() {
	v.mu.Lock()
	defer v.mu.Unlock()
	clear(v.seen)
}

func (v *Vocabulary) countPlain(text string) (n int) {
	for text != "" {
		stretch := text
		if v.splitter.stretch != nil {
			stretch = text[:v.splitter.stretch(text)]
		}
		for text = text[len(stretch):]; stretch != ""; {
			end := v.splitter.piece(stretch)
			n, stretch = n+v.countPiece(stretch[:end]), stretch[end:]
		}
	}
	return n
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

func (v *Vocabulary) countPiece(piece string) int {
	if len(piece) == 1 {
		return 1
	}
	if n, ok := v.seen[piece]; ok {
		return int(n)
	}
	n := 1
	if _, ok := v.whole[piece]; !ok {
		n = v.countBy(piece, v.merged)
	}
	if len(piece) <= maxSeenPiece {
		if len(v.seen) >= maxSeen {
			clear(v.seen)
		}
		v.seen[strings.Clone(piece)] = int32(n)
	}
	return n
}

// countBy counts a piece with the given way of merging. A character that the vocabulary lacks costs its bytes.
func (v *Vocabulary) countBy(piece string, merged func([]int32) int) (n int) {
	symbols := v.symbols[:0]
	flush := func() {
		if len(symbols) > 1 {
			n += merged(symbols)
		} else {
			n += len(symbols)
		}
		symbols = symbols[:0]
	}
	if v.byteLevel {
		for i := range len(piece) {
			if id := v.bytes[piece[i]]; id != none {
				symbols = append(symbols, id)
			} else {
				flush() // llama.cpp drops a byte that has no token
			}
		}
	} else {
		for _, r := range piece {
			if id, ok := v.letters[r]; ok {
				symbols = append(symbols, id)
			} else {
				flush()
				n += utf8.RuneLen(r)
			}
		}
	}
	if flush(); cap(symbols) <= 1<<16 {
		v.symbols = symbols
	}
	return n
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
