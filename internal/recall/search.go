package recall

import (
	"cmp"
	"math"
	"slices"

	"precis/internal/chat"
)

// Bounds on the work of one search, which runs at every keystroke.
const (
	maxQuery  = 2000 // bytes at either end of a text that it is searched by
	mostTerms = 32   // the rarest of the query's
	mostHits  = 16   // a few times what is ever quoted
)

// hit is a passage that matches a query.
type hit struct {
	id    int32
	score float32
}

// bestFirst puts the newer of two equal hits first.
func bestFirst(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.id, a.id)) }

// top keeps the best few of the hits that it is offered.
type top []hit

func (t *top) wants(h hit) bool { return len(*t) < mostHits || bestFirst(h, (*t)[mostHits-1]) < 0 }

func (t *top) add(h hit) {
	at, _ := slices.BinarySearchFunc(*t, h, bestFirst)
	all := slices.Insert(*t, at, h)
	*t = all[:min(len(all), mostHits)]
}

func (t *top) has(id int32) bool {
	return slices.ContainsFunc(*t, func(h hit) bool { return h.id == id })
}

// rarity is high for a term that few passages have, and 0 for one that none has.
func (x *Index) rarity(term string) float32 {
	having := len(x.postings[term])
	if having == 0 {
		return 0
	}
	return float32(math.Log(1 + float64(len(x.passages))/float64(having)))
}

func distinctTerms(text string) []string {
	if len(text) > 2*maxQuery {
		text = chat.Head(text, maxQuery) + " " + chat.Tail(text, maxQuery)
	}
	return slices.Compact(slices.Sorted(terms(text)))
}

// search returns the wanted passages that match query best. A score of 1 is a passage of usual length with all the
// query's terms that the conversation has at all.
func (x *Index) search(query string, wanted func(*passage) bool) (found top) {
	perfect := x.score(query)
	for id, score := range slices.Backward(x.scores) {
		if score == 0 {
			continue
		}
		p := &x.passages[id]
		h := hit{id: int32(id), score: score * p.weight / perfect}
		if found.wants(h) && wanted(p) {
			found.add(h)
		}
	}
	return found
}

// score fills x.scores with the rarity of the query's terms that each passage has, and returns that of them all.
func (x *Index) score(query string) (perfect float32) {
	asked := distinctTerms(query)
	slices.SortStableFunc(asked, func(a, b string) int { return cmp.Compare(x.rarity(b), x.rarity(a)) })
	x.scores = slices.Grow(x.scores[:0], len(x.passages))[:len(x.passages)]
	clear(x.scores)
	for i, term := range asked {
		rarity := x.rarity(term)
		perfect += rarity
		if i >= mostTerms {
			continue
		}
		for _, id := range x.postings[term] {
			x.scores[id] += rarity
		}
	}
	return perfect
}
