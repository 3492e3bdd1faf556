package token

import "github.com/sugarme/tokenizer/model/bpe"

// none stands for a missing symbol, position or rank.
const none = -1

// loop merges the lowest rank first, and the leftmost among equals. Its slices are kept from one piece to the next.
type loop struct {
	merges  bpe.Merges
	symbols []int32
	links   []link // one for each symbol
	queue   queue
}

// link is the positions of a symbol's neighbours, and its merge with the next, if it has one.
type link struct{ before, after, rank, result int32 }

func (l *loop) merged(symbols []int32, merges bpe.Merges) int {
	l.start(symbols, merges)
	left := len(symbols)
	for len(l.queue) > 0 {
		rank, i := l.queue.pop()
		if l.links[i].rank == rank { // or else another merge has overtaken this one
			l.join(i)
			left--
		}
	}
	if cap(l.links) > maxScratch {
		*l = loop{}
	}
	return left
}

func (l *loop) start(symbols []int32, merges bpe.Merges) {
	l.merges = merges
	l.symbols = symbols
	l.links = l.links[:0]
	n := int32(len(symbols))
	for i := range n {
		l.links = append(l.links, link{before: i - 1, after: i + 1})
	}
	l.links[n-1].after = none
	for i := range n {
		l.offer(i)
	}
}

// offer queues the merge of the symbol at i with the next, if there is one.
func (l *loop) offer(i int32) {
	here := &l.links[i]
	here.rank = none
	if here.after == none {
		return
	}
	m, ok := l.merges[bpe.Pair{C1: int(l.symbols[i]), C2: int(l.symbols[here.after])}]
	if !ok {
		return
	}
	here.rank = int32(m.Rank)
	here.result = int32(m.NewId)
	l.queue.push(here.rank, i)
}

// join merges the symbol at i with the next, and offers the result to both its neighbours.
func (l *loop) join(i int32) {
	here := &l.links[i]
	gone := &l.links[here.after]
	gone.rank = none
	l.symbols[i] = here.result
	here.after = gone.after
	if here.after != none {
		l.links[here.after].before = i
	}
	l.offer(i)
	if here.before != none {
		l.offer(here.before)
	}
}

// queue is a min-heap of rank<<32 | position. It is written out because container/heap allocates for each key.
type queue []uint64

func (q *queue) push(rank, position int32) {
	key := uint64(rank)<<32 | uint64(position)
	*q = append(*q, key)
	keys := *q
	i := len(keys) - 1
	for i > 0 {
		parent := (i - 1) / 2
		if keys[parent] <= key {
			break
		}
		keys[i] = keys[parent]
		i = parent
	}
	keys[i] = key
}

func (q *queue) pop() (rank, position int32) {
	keys := *q
	top := keys[0]
	n := len(keys) - 1
	key := keys[n] // the last key sinks from the top to its place
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && keys[child+1] < keys[child] {
			child++
		}
		if key <= keys[child] {
			break
		}
		keys[i] = keys[child]
		i = child
	}
	keys[i] = key
	*q = keys[:n]
	return int32(top >> 32), int32(top)
}
