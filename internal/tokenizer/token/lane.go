package token

import (
	"strings"
	"sync"
	"unicode/utf8"
)

// The bounds of what a lane keeps between texts, which hold it to a few megabytes on real text.
const (
	maxSeen      = 1 << 16 // pieces
	maxSeenPiece = 256     // bytes in one; a longer piece seldom comes again
	maxScratch   = 1 << 16 // symbols in the slices that are reused; a rare giant should not keep its memory
)

// lane counts one text at a time, and keeps what makes the next one quicker.
type lane struct {
	*Vocabulary

	mu      sync.Mutex
	seen    map[string]int32 // the tokens in each piece
	symbols []int32
	loop    loop
}

// mergeFunc returns how many of two or more symbols are left once every merge has been made. It may overwrite them.
type mergeFunc func(symbols []int32) int

func newLane(v *Vocabulary) *lane { return &lane{Vocabulary: v, seen: map[string]int32{}} }

func (l *lane) count(text string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	n := 0
	for text != "" {
		start, end := l.specials.find(text)
		plain := text[:start]
		if plain != "" && l.spacePrefix {
			plain = " " + plain
		}
		n += l.countPlain(plain)
		if end > start {
			n++
		}
		text = text[end:]
	}
	return n
}

func (l *lane) forget() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.seen)
}

// countPlain counts a text that holds no special token.
func (l *lane) countPlain(text string) int {
	if l.splitter.stretch == nil {
		return l.countStretch(text)
	}
	n := 0
	for text != "" {
		end := l.splitter.stretch(text)
		n += l.countStretch(text[:end])
		text = text[end:]
	}
	return n
}

func (l *lane) countStretch(text string) int {
	n := 0
	for text != "" {
		end := l.splitter.piece(text)
		n += l.countPiece(text[:end])
		text = text[end:]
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
		l.seen[strings.Clone(piece)] = int32(n) // a clone does not keep the whole text alive
	}
	return n
}

// countBy counts a piece with the given way of merging.
func (l *lane) countBy(piece string, merge mergeFunc) int {
	if l.byteLevel {
		return l.countBytes(piece, merge)
	}
	return l.countCharacters(piece, merge)
}

// countBytes drops a byte that has no token, as llama.cpp does.
func (l *lane) countBytes(piece string, merge mergeFunc) int {
	n := 0
	for i := range len(piece) {
		if id := l.bytes[piece[i]]; id != none {
			l.symbols = append(l.symbols, id)
		} else {
			n += l.flush(merge)
		}
	}
	return n + l.flush(merge)
}

// countCharacters charges a character that has no token one for each of its bytes.
func (l *lane) countCharacters(piece string, merge mergeFunc) int {
	n := 0
	for _, r := range piece {
		if id, ok := l.letters[r]; ok {
			l.symbols = append(l.symbols, id)
		} else {
			n += l.flush(merge) + utf8.RuneLen(r)
		}
	}
	return n + l.flush(merge)
}

// flush counts the symbols gathered so far, and drops them.
func (l *lane) flush(merge mergeFunc) int {
	n := len(l.symbols)
	if n > 1 {
		n = merge(l.symbols)
	}
	l.symbols = l.symbols[:0]
	if cap(l.symbols) > maxScratch {
		l.symbols = nil
	}
	return n
}
