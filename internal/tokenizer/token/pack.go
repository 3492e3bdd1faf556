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

	// A vocabulary with a list of merges has these.
	Splitter      string
	Merges        []string // "left right", by rank
	IgnoreMerges  bool     // a piece that is a token needs no merges to become one
	WholeNewlines bool     // the same, but only for a run of line feeds

	// SentencePiece has these.
	Scores      []float32 // by id; the highest merges first
	SpacePrefix bool
}

type merge struct{ left, right, result, rank int }

// packer is a source in the terms of the packed form, which load.go describes.
type packer struct {
	*Source
	byteLevel bool
	ids       map[string]int
	letters   map[rune]int
	glued     map[rune]bool
	merges    []merge
	tied      bool
}

// Pack returns the compact form of s, which holds only what counting needs.
func Pack(s *Source) ([]byte, error) {
	p, err := newPacker(s)
	if err != nil {
		return nil, err
	}
	// Finding the whole pieces takes a vocabulary, which counts the same without them.
	head := p.write()
	v, err := Load(appendTexts(head, nil))
	if err != nil {
		return nil, err
	}
	return appendTexts(head, p.wholePieces(v.short)), nil
}

func newPacker(s *Source) (*packer, error) {
	split, ok := splitters[s.Splitter]
	if !ok {
		return nil, fmt.Errorf("it splits text as %q, which Précis cannot", s.Splitter)
	}
	p := &packer{
		Source:    s,
		byteLevel: split.byteLevel(),
		ids:       make(map[string]int, len(s.Tokens)),
		letters:   map[rune]int{},
		glued:     map[rune]bool{},
	}
	for id, token := range s.Tokens {
		p.ids[token] = id
	}
	scored := len(s.Scores) > 0 && len(s.Scores) == len(s.Tokens)
	switch {
	case s.Splitter == sentencePiece && scored:
		p.fromScores()
	case s.Splitter != sentencePiece && len(s.Merges) > 0:
		p.fromMerges()
	default:
		return nil, errors.New("it has neither merges nor scores")
	}
	if p.byteLevel {
		p.findBytes()
	} else {
		p.findCharacters()
	}
	return p, nil
}

func (p *packer) findBytes() {
	for r, b := range byteOf {
		if id, ok := p.ids[string(r)]; ok {
			p.letters[rune(b)] = id
		}
	}
}

// findCharacters notes the tokens of one character, and the characters that a token joins to a space.
func (p *packer) findCharacters() {
	for id, token := range p.Tokens {
		if p.mergeable(id) {
			p.noteCharacters(token, id)
		}
	}
	// Text is counted with its real spaces, which are the same as the mark.
	if id, ok := p.letters[spaceMark]; ok {
		p.letters[' '] = id
	}
	p.glued[' '] = true
}

func (p *packer) noteCharacters(token string, id int) {
	var last rune
	for i, r := range token {
		if i > 0 && r == spaceMark {
			p.glued[last] = true
		}
		last = r
	}
	if utf8.RuneCountInString(token) == 1 {
		p.letters[last] = id
	}
}

// mergeable reports whether merging characters could end in this token.
func (p *packer) mergeable(id int) bool {
	token := p.Tokens[id]
	return p.ids[token] == id && len(token) <= maxSpecial && !strings.Contains(token, " ")
}

func (p *packer) fromMerges() {
	for rank, pair := range p.Merges {
		left, right, _ := strings.Cut(pair, " ")
		if result, ok := p.ids[left+right]; ok {
			p.add(left, right, result, rank)
		}
	}
}

// add notes a merge if both its parts are tokens.
func (p *packer) add(left, right string, result, rank int) {
	leftID, hasLeft := p.ids[left]
	rightID, hasRight := p.ids[right]
	if hasLeft && hasRight {
		p.merges = append(p.merges, merge{left: leftID, right: rightID, result: result, rank: rank})
	}
}

// fromScores turns scores into merges: any two tokens that spell a third merge at its score.
func (p *packer) fromScores() {
	order := make([]int, len(p.Tokens))
	for id := range order {
		order[id] = id
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Scores[b], p.Scores[a]) })
	rank := 0
	rivals := 0 // tokens of this rank; one that holds a repeat is no rival, as it goes to our own loop anyway
	for i, id := range order {
		if i > 0 && p.Scores[id] != p.Scores[order[i-1]] {
			rank++
			rivals = 0
		}
		added := p.addSplits(id, rank)
		if added && !repeats([]rune(p.Tokens[id])) {
			rivals++
		}
		if rivals > 1 {
			p.tied = true
		}
	}
}

// addSplits adds a merge for each way to cut a token into two others, and reports whether there is any.
func (p *packer) addSplits(id, rank int) bool {
	if !p.mergeable(id) {
		return false
	}
	token := p.Tokens[id]
	before := len(p.merges)
	for i := range token {
		if i > 0 {
			p.add(token[:i], token[i:], id, rank)
		}
	}
	return len(p.merges) > before
}

// wholePieces returns the pieces that count as one token, so that counting can skip their merges.
func (p *packer) wholePieces(l *lane) []string {
	textOf := characterText
	if p.byteLevel {
		textOf = byteLevelText
	}
	var whole []string
	for _, token := range p.Tokens {
		piece := textOf(token)
		if len(piece) <= 1 || !utf8.ValidString(piece) {
			continue
		}
		if p.skipsMerges(piece) || l.countBy(piece, l.loopMerged) == 1 {
			whole = append(whole, piece)
		}
	}
	return whole
}

func (p *packer) skipsMerges(piece string) bool {
	if p.WholeNewlines && strings.Trim(piece, "\n") == "" {
		return true
	}
	return p.IgnoreMerges
}

// write returns the packed form up to its last list.
func (p *packer) write() []byte {
	out := appendText([]byte(magic), p.Splitter)
	out = appendNumbers(out, p.flags())
	out = appendNumbers(out, len(p.letters))
	for _, r := range slices.Sorted(maps.Keys(p.letters)) {
		out = appendNumbers(out, int(r), p.letters[r])
	}
	out = appendNumbers(out, len(p.glued))
	for _, r := range slices.Sorted(maps.Keys(p.glued)) {
		out = appendNumbers(out, int(r))
	}
	out = appendTexts(out, p.Specials)
	out = appendNumbers(out, len(p.merges))
	var last merge
	for _, m := range p.merges {
		out = appendNumbers(out, m.left, m.right, zigzag(m.result-last.result), m.rank-last.rank)
		last = m
	}
	return out
}

func (p *packer) flags() int {
	flags := 0
	if p.SpacePrefix {
		flags |= flagSpacePrefix
	}
	if p.tied {
		flags |= flagTied
	}
	return flags
}

func appendNumbers(out []byte, numbers ...int) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return out
}

func appendText(out []byte, text string) []byte {
	return append(appendNumbers(out, len(text)), text...)
}

func appendTexts(out []byte, texts []string) []byte {
	out = appendNumbers(out, len(texts))
	for _, text := range texts {
		out = appendText(out, text)
	}
	return out
}
