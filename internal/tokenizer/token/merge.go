package token

import (
	"github.com/sugarme/tokenizer/model/bpe"
)

// Merging is sugarme/tokenizer's work, but for two kinds of piece that go to our own loop instead.
//
// Among merges of equal rank it does not take the leftmost first, as llama.cpp does. Ranks can only be equal where
// two symbols stand side by side twice, as in a run of one character. And it allocates for each merge,
// which is too slow for a long piece. TestSugarmeAloneMiscountsRepeats shows the first.

// longPiece is the most symbols that sugarme/tokenizer is given at once.
const longPiece = 16

// merged is the mergeFunc that counting uses.
func (l *lane) merged(symbols []int32) int {
	if l.tied || len(symbols) > longPiece || repeats(symbols) {
		return l.loopMerged(symbols)
	}
	return l.sugarmeMerged(symbols)
}

func (l *lane) loopMerged(symbols []int32) int { return l.loop.merged(symbols, l.merges) }

func (l *lane) sugarmeMerged(symbols []int32) int {
	word := bpe.Word{Symbols: make([]bpe.Symbol, len(symbols))}
	for i, id := range symbols {
		word.Symbols[i] = bpe.Symbol{C: int(id), Prev: i - 1, Next: i + 1, Len: 1}
	}
	word.Symbols[len(symbols)-1].Next = -1
	word.MergeAll(l.merges)
	return len(word.Symbols)
}

// repeats reports whether the same two symbols stand side by side twice.
func repeats[T comparable](symbols []T) bool {
	for i := 1; i < len(symbols); i++ {
		for j := 1; j < i; j++ {
			if symbols[i] == symbols[j] && symbols[i-1] == symbols[j-1] {
				return true
			}
		}
	}
	return false
}
