package token

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/sugarme/tokenizer/model/bpe"
)

// magic starts a packed vocabulary. What follows is made of unsigned varints, and of strings and lists that come
// after their length:
//
//	the splitter's name
//	flags
//	a list of letters: character, symbol
//	a list of glued characters
//	a list of special tokens
//	a list of merges: left, right, and the steps from the last merge's result (zigzagged) and rank
//	a list of whole pieces
const magic = "precis vocabulary 1\n"

const (
	flagSpacePrefix = 1 << iota
	flagTied
)

const (
	maxSpecial = 256       // bytes in the longest special token
	maxNumber  = 1<<30 - 1 // so that every id and rank fits an int32
)

var errDamaged = errors.New("the packed vocabulary is cut off or damaged")

// Load reads what Pack wrote.
func Load(packed []byte) (*Vocabulary, error) {
	rest, ok := strings.CutPrefix(string(packed), magic)
	if !ok {
		return nil, errDamaged
	}
	in := &reader{rest: rest}
	split, ok := splitters[in.text()]
	if !ok {
		return nil, errDamaged
	}
	v := newVocabulary(split)
	flags := in.number()
	v.spacePrefix = flags&flagSpacePrefix != 0
	v.tied = flags&flagTied != 0
	v.loadLetters(in)
	v.loadGlued(in)
	v.loadSpecials(in)
	v.loadMerges(in)
	v.loadWhole(in)
	if in.failed || in.rest != "" {
		return nil, errDamaged
	}
	return v, nil
}

func (v *Vocabulary) loadLetters(in *reader) {
	for range in.count() {
		r := rune(in.number())
		v.letters[r] = int32(in.number())
	}
	for b := range len(v.bytes) {
		id, ok := v.letters[rune(b)]
		if !ok {
			id = none
		}
		v.bytes[b] = id
	}
}

func (v *Vocabulary) loadGlued(in *reader) {
	for range in.count() {
		v.glued[rune(in.number())] = true
	}
}

func (v *Vocabulary) loadSpecials(in *reader) {
	for range in.count() {
		token := in.text()
		if len(token) > maxSpecial {
			in.failed = true
			return
		}
		v.specials.add(token)
	}
}

func (v *Vocabulary) loadMerges(in *reader) {
	count := in.count()
	v.merges = make(bpe.Merges, count)
	var last bpe.PairVal
	for range count {
		pair := bpe.Pair{C1: in.number(), C2: in.number()}
		last.NewId += unzigzag(in.number())
		last.Rank += in.number()
		if last.Rank > maxNumber {
			in.failed = true
			return
		}
		v.merges[pair] = last
	}
}

func (v *Vocabulary) loadWhole(in *reader) {
	count := in.count()
	v.whole = make(map[string]struct{}, count)
	for range count {
		v.whole[in.text()] = struct{}{}
	}
}

// zigzag numbers 0, -1, 1, -2… as 0, 1, 2, 3…, so that a small step either way is a short varint.
func zigzag(n int) int { return max(2*n, -2*n-1) }

func unzigzag(n int) int { return (n >> 1) ^ -(n & 1) }

// reader gives zeros once it has failed.
type reader struct {
	rest   string
	failed bool
}

func (r *reader) number() int {
	head := r.rest[:min(len(r.rest), binary.MaxVarintLen32)]
	n, width := binary.Uvarint([]byte(head))
	if r.failed || width <= 0 || n > maxNumber {
		r.failed = true
		return 0
	}
	r.rest = r.rest[width:]
	return int(n)
}

// count reads a length, which can be no more than the bytes left.
func (r *reader) count() int {
	n := r.number()
	if n > len(r.rest) {
		r.failed = true
		return 0
	}
	return n
}

func (r *reader) text() string {
	n := r.count()
	text := r.rest[:n]
	r.rest = r.rest[n:]
	return text
}
