package recall

import (
	"cmp"
	"math"
	"slices"

	"precis/internal/chat"
)

const (
	mostTerms = 32 // the rarest of a text's, that it is searched by
	mostHits  = 96 // more than is ever quoted
)

// The weights of the ranking. They were chosen on half of LoCoMo and three of Memora's ten conversations.
const (
	meaningWeight = 2 // where the words count for 1
	namedWeight   = 2 // of what was said by someone whom the query names
	// lesserWeight is that of what is no source: the model's own words, a question, the turn before a follow-up.
	lesserWeight = 0.5

	// An answer seldom repeats the words of its question, and talk stays on a topic for a while. So a passage gets a
	// share of the scores next to it, that share again of the next ones, and so on.
	neighbourShare = 0.5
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

// The index's buffers.
const (
	forSum = iota
	forPart
	forMeaning
	buffers
)

// scratch returns a zero for each passage, in one of the buffers.
func (x *Index) scratch(which int) []float32 {
	x.scores[which] = slices.Grow(x.scores[which][:0], len(x.passages))[:len(x.passages)]
	clear(x.scores[which])
	return x.scores[which]
}

// search returns the wanted passages that match best.
func (x *Index) search(q query, wanted func(*passage) bool) (hits top) {
	x.embed(q)
	named := q.terms()
	own := x.ownScores(q)
	for id := range own {
		// An average passage says nothing for its neighbours, and a poor one nothing against.
		own[id] = max(own[id], 0) * min(x.passages[id].weight(named), 1)
	}
	around := x.fromNeighbours(own)
	for id := range slices.Backward(own) {
		p := &x.passages[id]
		if p.asks {
			own[id] *= lesserWeight
		}
		h := hit{id: int32(id), score: (own[id] + around[id]) * p.weight(named)}
		if h.score > 0 && hits.wants(h) && wanted(p) {
			hits.add(h)
		}
	}
	return hits
}

// weight returns what a passage counts for by who said it, for a query with some terms.
func (p *passage) weight(terms []string) float32 {
	switch {
	case p.speaker != "" && slices.Contains(terms, p.speaker):
		return namedWeight
	case p.message.Role == chat.Assistant:
		return lesserWeight
	}
	return 1
}

// ownScores returns how well each passage by itself matches, in standard deviations.
func (x *Index) ownScores(q query) []float32 {
	sum := x.scratch(forSum)
	weight := float32(1)
	for i := range q {
		scores := x.scratch(forPart)
		x.addWords(scores, &q[i])
		standardise(scores)
		x.addMeaning(scores, &q[i])
		for id, score := range scores {
			sum[id] += weight * score
		}
		weight = lesserWeight
	}
	return sum
}

// fromNeighbours returns what each passage gets of the scores before it and after it.
func (x *Index) fromNeighbours(scores []float32) []float32 {
	around := x.scratch(forPart)
	var before, after float32
	for first, score := range scores {
		last := len(scores) - 1 - first
		around[first] += before
		around[last] += after
		before = neighbourShare * (before + score)
		after = neighbourShare * (after + scores[last])
	}
	return around
}

// addWords adds each passage's BM25.
func (x *Index) addWords(scores []float32, asked *part) {
	const (
		k1 = 1.2  // how soon repeating a term stops counting; this and the next are the field's usual values
		b  = 0.75 // how much a passage's length counts against it
	)
	usual := max(float32(x.length)/float32(len(x.passages)), 1)
	for _, term := range asked.terms {
		weight := x.rarity(term)
		for _, p := range x.postings[term] {
			times := float32(p.times)
			length := float32(x.passages[p.id].length) / usual
			scores[p.id] += weight * times * (k1 + 1) / (times + k1*(1-b+b*length))
		}
	}
}
