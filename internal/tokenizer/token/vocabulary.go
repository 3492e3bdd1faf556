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

func newVocabulary(split splitter) *Vocabulary {
	v := &Vocabulary{
		splitter:  split,
		byteLevel: split.byteLevel(),
		letters:   map[rune]int32{},
		glued:     map[rune]bool{},
		specials:  newTrie(),
	}
	if !v.byteLevel {
		v.splitter.piece = v.spacedPiece
	}
	v.short = newLane(v)
	v.long = newLane(v)
	return v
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

// spacedPiece cuts before a space where no token could span the cut. A vocabulary that merges characters makes no
// such cut, but it changes no count, and short pieces can be remembered.
func (v *Vocabulary) spacedPiece(text string) int {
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
