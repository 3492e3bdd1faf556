package token

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// The bounds of what a lane remembers: how many pieces, and of how many bytes each.
const (
	maxSeen      = 1 << 16
	maxSeenPiece = 256
)

// lane counts one text at a time, and keeps what makes the next one quicker.
type lane struct {
	*Vocabulary

	mu      sync.Mutex
	seen    map[string]int32
	symbols []int32
	loop    loop
}

func newLane(v *Vocabulary) *lane { return &lane{Vocabulary: v, seen: map[string]int32{}} }

func (l *lane) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := 0
	for text != "" {
		start, end := l.specials.find(text)
		if start > 0 && l.spacePrefix {
			n += l.countPlain(" " + text[:start])
		} else {
			n += l.countPlain(text[:start])
		}
		if text = text[end:]; end > start {
			n++
		}
	}
	return n
}

func (l *lane) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.seen)
}

func (l *lane) countPlain(text string) (n int) {
	for text != "" {
		stretch := text
		if l.splitter.stretch != nil {
			stretch = text[:l.splitter.stretch(text)]
		}
		for text = text[len(stretch):]; stretch != ""; {
			end := l.splitter.piece(stretch)
			n, stretch = n+l.countPiece(stretch[:end]), stretch[end:]
		}
	}
	return n
}

func (l *lane) countPiece(piece string) int {
	if len(piece) == 1 {
		return 1
	}
	if n, ok := l.seen[piece]; ok {
		return int(n)
	}
	n := 1
	if _, ok := l.whole[piece]; !ok {
		n = l.countBy(piece, l.merged)
	}
	if len(piece) <= maxSeenPiece {
		if len(l.seen) >= maxSeen {
			clear(l.seen)
		}
		l.seen[strings.Clone(piece)] = int32(n)
	}
	return n
}

// countBy counts a piece with the given way of merging. A character that the vocabulary lacks costs its bytes.
func (l *lane) countBy(piece string, merged func([]int32) int) (n int) {
	symbols := l.symbols[:0]
	flush := func() {
		if len(symbols) > 1 {
			n += merged(symbols)
		} else {
			n += len(symbols)
		}
		symbols = symbols[:0]
	}
	if l.byteLevel {
		for i := range len(piece) {
			if id := l.bytes[piece[i]]; id != none {
				symbols = append(symbols, id)
			} else {
				flush() // llama.cpp drops a byte that has no token
			}
		}
	} else {
		for _, r := range piece {
			if id, ok := l.letters[r]; ok {
				symbols = append(symbols, id)
			} else {
				flush()
				n += utf8.RuneLen(r)
			}
		}
	}
	if flush(); cap(symbols) <= 1<<16 {
		l.symbols = symbols
	}
	return n
}
