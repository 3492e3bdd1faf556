package recall

import (
	"cmp"
	"math"
	"slices"
)

const (
	mostTerms = 32 // the rarest of a text's, that it is searched by
	mostHits  = 96 // more than is ever quoted

	namedSpeaker = 1.8 // times the score, for what was said by someone whom the query names
)

// What a passage gets of the scores before it and after it, the nearest first. An answer seldom repeats the words of
// its question, and talk stays on a topic for a while. These and namedSpeaker were chosen on half of LoCoMo.
var (
	sharesBefore = []float32{0.6, 0.3, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05}
	sharesAfter  = []float32{0.4, 0.2, 0.05, 0.05, 0.05, 0.05, 0.05, 0.05}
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

// promote puts a passage second, unless it is first.
func (t *top) promote(id int32) {
	if len(*t) == 0 || (*t)[0].id == id {
		return
	}
	others := slices.DeleteFunc(*t, func(h hit) bool { return h.id == id })
	*t = slices.Insert(others, 1, hit{id: id, score: others[0].score})
}

// near returns the hits that have a share of the best one's score.
func (t top) near(share float32) top {
	weak := slices.IndexFunc(t, func(h hit) bool { return h.score < share*t[0].score })
	if weak < 0 {
		return t
	}
	return t[:weak]
}

// rarity is BM25's weight of a term: high for one that few passages have, and highest for one that none has.
func (x *Index) rarity(term string) float32 { return x.rarityIn(len(x.postings[term])) }

func (x *Index) rarityIn(passages int) float32 {
	having := float64(passages)
	return float32(math.Log(1 + (float64(len(x.passages))-having+0.5)/(having+0.5)))
}

// scratch returns a zero for each passage, in one of the index's two buffers.
func (x *Index) scratch(which int) []float32 {
	x.scores[which] = slices.Grow(x.scores[which][:0], len(x.passages))[:len(x.passages)]
	clear(x.scores[which])
	return x.scores[which]
}

// ranking is the passages that match a query best.
type ranking struct {
	hits    top
	aside   top     // the few that are enough, if the best is an aside
	nearest nearest // to the request's own words
}

// search returns the wanted passages that match best.
func (x *Index) search(q query, wanted func(*passage) bool) (r ranking) {
	own := x.scratch(0)
	for _, part := range q {
		x.addWords(own, part)
	}
	standardise(own)
	r.nearest = x.addMeaning(own, q)
	for id := range own {
		own[id] = max(own[id], 0) // an average passage says nothing for its neighbours, and a poor one nothing against
	}
	named := q.terms()
	for id := range slices.Backward(own) {
		p := &x.passages[id]
		h := hit{id: int32(id), score: withNeighbours(own, id)}
		if p.speaker != "" && slices.Contains(named, p.speaker) {
			h.score *= namedSpeaker
		}
		if h.score > 0 && r.hits.wants(h) && wanted(p) {
			r.hits.add(h)
		}
	}
	r.aside = x.aside(q, r, own)
	if r.nearest.standsOut >= leastStandsOut && wanted(&x.passages[r.nearest.id]) {
		r.aside.promote(int32(r.nearest.id))
		r.hits.promote(int32(r.nearest.id)) // a run of weak hits, each lifting the next, must not crowd it out
	}
	return r
}

// withNeighbours returns a passage's score with a share of those around it.
func withNeighbours(scores []float32, id int) float32 {
	score := scores[id]
	for i := range min(len(sharesBefore), id) {
		score += sharesBefore[i] * scores[id-1-i]
	}
	for i := range min(len(sharesAfter), len(scores)-1-id) {
		score += sharesAfter[i] * scores[id+1+i]
	}
	return score
}

// addWords adds each passage's BM25.
func (x *Index) addWords(scores []float32, asked part) {
	const (
		k1 = 1.2  // how soon repeating a term stops counting; this and the next are the field's usual values
		b  = 0.75 // how much a passage's length counts against it
	)
	usual := max(float32(x.length)/float32(len(x.passages)), 1)
	for _, term := range asked.terms {
		weight := asked.weight * x.rarity(term)
		for _, p := range x.postings[term] {
			times := float32(p.times)
			length := float32(x.passages[p.id].length) / usual
			scores[p.id] += weight * times * (k1 + 1) / (times + k1*(1-b+b*length))
		}
	}
}

// standardise turns scores into standard deviations from their mean.
func standardise(scores []float32) {
	var all spread
	for _, score := range scores {
		all.add(score)
	}
	mean, deviation := all.mean(), all.deviation()
	if deviation == 0 {
		return
	}
	for id := range scores {
		scores[id] = (scores[id] - mean) / deviation
	}
}
