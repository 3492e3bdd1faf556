package token

import (
	"github.com/sugarme/tokenizer/model/bpe"
)

// Merging is sugarme/tokenizer's work, but for two kinds of piece that go to the loop below instead.
//
// Among merges of equal rank it does not take the leftmost first, as llama.cpp does. Ranks can only be equal where
// two symbols stand side by side twice, as in a run of one character. And it allocates for each merge,
// which is too slow for a long piece. TestSugarmeAloneMiscountsRepeats shows the first.

// longPiece is the most symbols that sugarme/tokenizer is given at once.
const longPiece = 16

// merged returns how many symbols are left once every merge has been made. It overwrites symbols.
func (l *lane) merged(symbols []int32) int {
	if l.tied || len(symbols) > longPiece || repeats(symbols) {
		return l.loop.merged(symbols, l.merges)
	}
	return sugarmeMerged(symbols, l.merges)
}

func sugarmeMerged(symbols []int32, merges bpe.Merges) int {
	word := bpe.Word{Symbols: make([]bpe.Symbol, len(symbols))}
	for i, id := range symbols {
		word.Symbols[i] = bpe.Symbol{C: int(id), Prev: i - 1, Next: i + 1, Len: 1}
	}
	word.Symbols[len(symbols)-1].Next = -1
	word.MergeAll(merges)
	return len(word.Symbols)
}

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

// loop merges the lowest rank first, and the leftmost among equals. Its slices are kept from one piece to the next.
type loop struct {
	links []link
	queue []uint64 // a min-heap of rank<<32 | position
}

// link is a symbol's neighbours, and its merge with the next, if it has one.
type link struct{ before, after, rank, result int32 }

const none = -1

func (l *loop) merged(symbols []int32, merges bpe.Merges) int {
	n := int32(len(symbols))
	l.links, l.queue = l.links[:0], l.queue[:0]
	for i := range n {
		l.links = append(l.links, link{before: i - 1, after: i + 1})
	}
	offer := func(i int32) {
		at := &l.links[i]
		if at.rank = none; at.after == n {
			return
		}
		if m, ok := merges[bpe.Pair{C1: int(symbols[i]), C2: int(symbols[at.after])}]; ok {
			at.rank, at.result = int32(m.Rank), int32(m.NewId)
			l.push(uint64(m.Rank)<<32 | uint64(i))
		}
	}
	for i := range n {
		offer(i)
	}
	left := len(symbols)
	for len(l.queue) > 0 {
		top := l.pop()
		i := int32(uint32(top))
		at := &l.links[i]
		if at.rank != int32(top>>32) {
			continue // overtaken by another merge
		}
		gone := &l.links[at.after]
		symbols[i], at.after, gone.rank = at.result, gone.after, none
		if left--; at.after < n {
			l.links[at.after].before = i
		}
		if offer(i); at.before != none {
			offer(at.before)
		}
	}
	if cap(l.links) > 1<<16 {
		*l = loop{} // a rare giant should not keep its memory
	}
	return left
}

func (l *loop) push(key uint64) {
	l.queue = append(l.queue, key)
	i := len(l.queue) - 1
	for ; i > 0 && l.queue[(i-1)/2] > key; i = (i - 1) / 2 {
		l.queue[i] = l.queue[(i-1)/2]
	}
	l.queue[i] = key
}

func (l *loop) pop() uint64 {
	q, n := l.queue, len(l.queue)-1
	top, key, i := q[0], q[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && q[child+1] < q[child] {
			child++
		}
		if key <= q[child] {
			break
		}
		q[i], i = q[child], child
	}
	q[i], l.queue = key, q[:n]
	return top
}
