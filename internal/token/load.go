package token

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/sugarme/tokenizer/model/bpe"
)

// A packed vocabulary is the magic and then, in unsigned varints and strings that follow their length:
// the splitter's name, empty for SentencePiece; flags; and five lists, each after its length: letters (character,
// symbol), glued characters, special tokens, merges (left, right, and the steps from the last result and rank),
// and whole pieces.
const magic = "precis vocabulary 1\n"

const (
	flagSpacePrefix = 1 << iota
	flagTied
)

// maxSpecial is the length in bytes of the longest special token.
const maxSpecial = 256

var errDamaged = errors.New("the packed vocabulary is cut off or damaged")

// Load reads what Pack wrote.
func Load(packed []byte) (*Vocabulary, error) {
	rest, ok := strings.CutPrefix(string(packed), magic)
	in := &reader{rest: rest, failed: !ok}
	v := &Vocabulary{letters: map[rune]int32{}, glued: map[rune]bool{}}
	v.short, v.long = newLane(v), newLane(v)
	if name := in.text(); name == "" {
		v.splitter.piece = v.sentencePiece
	} else if v.splitter, v.byteLevel = splitters[name]; !v.byteLevel {
		return nil, errDamaged
	}
	flags := in.number()
	v.spacePrefix, v.tied = flags&flagSpacePrefix != 0, flags&flagTied != 0
	v.loadLetters(in)
	for range in.count() {
		token := in.text()
		in.failed = in.failed || len(token) > maxSpecial
		v.specials.add(token)
	}
	v.loadMerges(in)
	count := in.count()
	v.whole = make(map[string]struct{}, count)
	for range count {
		v.whole[in.text()] = struct{}{}
	}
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
		if v.bytes[b] = id; !ok {
			v.bytes[b] = none
		}
	}
	for range in.count() {
		v.glued[rune(in.number())] = true
	}
}

func (v *Vocabulary) loadMerges(in *reader) {
	count := in.count()
	v.merges = make(bpe.Merges, count)
	var last bpe.PairVal
	for range count {
		pair := bpe.Pair{C1: in.number(), C2: in.number()}
		step := in.number()
		last.NewId += step>>1 ^ -(step & 1)
		if last.Rank += in.number(); last.Rank >= 1<<30 {
			in.failed = true
		}
		v.merges[pair] = last
	}
}

// reader gives zeros once it has failed.
type reader struct {
	rest   string
	failed bool
}

func (r *reader) number() int {
	n, width := binary.Uvarint([]byte(r.rest[:min(len(r.rest), binary.MaxVarintLen32)]))
	if r.failed || width <= 0 || n >= 1<<30 {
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
