package token

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Source is a vocabulary as a model's files give it.
type Source struct {
	Tokens   []string // by id
	Specials []string // the tokens that are recognised before any splitting

	// A byte-level vocabulary has these.
	Splitter     string
	Merges       []string // "left right", by rank
	IgnoreMerges bool     // a piece that is a token needs no merges to become one

	// SentencePiece has these.
	Scores      []float32 // by id; the highest merges first
	SpacePrefix bool
}

type merge struct{ left, right, result, rank int }

// packer is a source in the terms of the packed form.
type packer struct {
	*Source
	ids     map[string]int
	letters map[rune]int
	glued   map[rune]bool
	merges  []merge
	tied    bool
}

// Pack returns the compact form of s, which holds only what counting needs.
func Pack(s *Source) ([]byte, error) {
	p := &packer{Source: s, ids: make(map[string]int, len(s.Tokens)), letters: map[rune]int{}, glued: map[rune]bool{}}
	for id, token := range s.Tokens {
		p.ids[token] = id
	}
	text := byteLevelText
	switch _, known := splitters[s.Splitter]; {
	case known && len(s.Merges) > 0:
		p.fromMerges()
	case s.Splitter == "" && len(s.Scores) == len(s.Tokens) && len(s.Scores) > 0:
		p.fromScores()
		text = sentencePieceText
	case known || s.Splitter == "":
		return nil, errors.New("it has neither merges nor scores")
	default:
		return nil, fmt.Errorf("it splits text as %q, which Précis cannot", s.Splitter)
	}
	packed := p.write()
	v, err := Load(append(packed, 0))
	if err != nil {
		return nil, err
	}
	var whole []string
	for _, token := range s.Tokens {
		piece := text(token)
		if len(piece) > 1 && utf8.ValidString(piece) && (s.IgnoreMerges || v.short.countBy(piece, v.short.loopMerged) == 1) {
			whole = append(whole, piece)
		}
	}
	return appendTexts(packed, whole), nil
}

func (l *lane) loopMerged(symbols []int32) int { return l.loop.merged(symbols, l.merges) }

// byteOf gives the byte that each character of a byte-level vocabulary stands for: a printable byte is itself,
// and the others follow U+00FF in order.
var byteOf = func() map[rune]byte {
	table, next := map[rune]byte{}, rune(256)
	for b := range rune(256) {
		if '!' <= b && b <= '~' || b > 0xa0 && b != 0xad {
			table[b] = byte(b)
		} else {
			table[next] = byte(b)
			next++
		}
	}
	return table
}()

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

func sentencePieceText(token string) string {
	if strings.Contains(token, " ") {
		return "" // only a special token has a real space
	}
	return strings.ReplaceAll(token, "▁", " ")
}

func (p *packer) fromMerges() {
	for r, b := range byteOf {
		if id, ok := p.ids[string(r)]; ok {
			p.letters[rune(b)] = id
		}
	}
	for rank, pair := range p.Merges {
		left, right, _ := strings.Cut(pair, " ")
		if result, ok := p.ids[left+right]; ok {
			p.add(left, right, result, rank)
		}
	}
}

func (p *packer) add(left, right string, result, rank int) {
	l, hasLeft := p.ids[left]
	if r, hasRight := p.ids[right]; hasLeft && hasRight {
		p.merges = append(p.merges, merge{l, r, result, rank})
	}
}

// fromScores turns scores into merges: any two tokens that spell a third merge at its score.
func (p *packer) fromScores() {
	order := make([]int, len(p.Tokens))
	for id := range order {
		order[id] = id
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Scores[b], p.Scores[a]) })
	rank, plain := 0, 0 // plain counts the tokens of this rank that hold no repeat
	for i, id := range order {
		if i > 0 && p.Scores[id] != p.Scores[order[i-1]] {
			rank, plain = rank+1, 0
		}
		before := len(p.merges)
		if p.addSplits(id, rank); len(p.merges) > before && !repeats([]rune(p.Tokens[id])) {
			plain++
			p.tied = p.tied || plain > 1
		}
	}
	if id, ok := p.letters['▁']; ok {
		p.letters[' '] = id
	}
	p.glued[' '] = p.glued['▁']
}

func (p *packer) addSplits(id, rank int) {
	token := p.Tokens[id]
	if p.ids[token] != id || len(token) > maxSpecial || strings.Contains(token, " ") {
		return
	}
	last := rune(0)
	for i, r := range token {
		if i == 0 && utf8.RuneCountInString(token) == 1 {
			p.letters[r] = id
		} else if i > 0 {
			p.add(token[:i], token[i:], id, rank)
			if r == '▁' {
				p.glued[last] = true
			}
		}
		last = r
	}
}

// write returns the packed form up to its last list.
func (p *packer) write() []byte {
	flags := 0
	if p.SpacePrefix {
		flags |= flagSpacePrefix
	}
	if p.tied {
		flags |= flagTied
	}
	out := appendNumbers(append(appendNumbers([]byte(magic), len(p.Splitter)), p.Splitter...), flags, len(p.letters))
	for _, r := range slices.Sorted(maps.Keys(p.letters)) {
		out = appendNumbers(out, int(r), p.letters[r])
	}
	out = appendNumbers(out, len(p.glued))
	for _, r := range slices.Sorted(maps.Keys(p.glued)) {
		out = appendNumbers(out, int(r))
	}
	out = appendNumbers(appendTexts(out, p.Specials), len(p.merges))
	var last merge
	for _, m := range p.merges {
		step := m.result - last.result
		out, last = appendNumbers(out, m.left, m.right, max(2*step, -2*step-1), m.rank-last.rank), m
	}
	return out
}

func appendNumbers(out []byte, numbers ...int) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return out
}

func appendTexts(out []byte, texts []string) []byte {
	out = appendNumbers(out, len(texts))
	for _, text := range texts {
		out = append(appendNumbers(out, len(text)), text...)
	}
	return out
}
