package recall

import (
	"cmp"
	"math"
	"slices"

	"precis/internal/compact/scoring"
)

// hit is a passage with its score for a query.
type hit struct {
	id    int32
	score float32
}

// bestFirst orders hits by score, and equal ones newest first.
func bestFirst(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.id, a.id)) }

// ranking is the best maxHits of the hits that were added, best first.
type ranking []hit

// admits reports whether h would be among the best.
func (r *ranking) admits(h hit) bool { return len(*r) < maxHits || bestFirst(h, (*r)[maxHits-1]) < 0 }

func (r *ranking) add(h hit) {
	at, _ := slices.BinarySearchFunc(*r, h, bestFirst)
	all := slices.Insert(*r, at, h)
	*r = all[:min(len(all), maxHits)]
}

// within returns the hits that have at least a share of the best score.
func (r *ranking) within(share float32) ranking {
	hits := *r
	if weak := slices.IndexFunc(hits, func(h hit) bool { return h.score < share*hits[0].score }); weak >= 0 {
		return hits[:weak]
	}
	return hits
}

// buffers hold a score for each passage. They are reused by every search, to spare the garbage collector.
type buffers struct{ own, words, meaning, neighbours []float32 }

// zeroed returns a buffer with a zero for each passage.
func (x *Index) zeroed(buffer *[]float32) []float32 {
	*buffer = slices.Grow((*buffer)[:0], len(x.passages))[:len(x.passages)]
	clear(*buffer)
	return *buffer
}

// spread says how a passage's score lifts those around it.
type spread struct {
	decay float32 // the share that each passes on to the next
	power float64 // to which it is raised first; above 1, one close match counts for more than a run of faint ones
}

var (
	withinConversation  = spread{decay: neighbourDecay, power: 1}
	acrossConversations = spread{decay: projectDecay, power: projectPower}
)

func (s spread) sharpened(score float32) float32 {
	if s.power == 1 {
		return score
	}
	return float32(math.Pow(float64(score), s.power))
}

// rank returns the eligible passages that match a query best.
func (x *Index) rank(q query, spread spread, eligible func(*passage) bool) (hits ranking) {
	x.embed(q)
	terms := q.terms()
	own := x.ownScores(q)
	for id := range own {
		// This is what its neighbours get a share of: nothing from a passage below the mean, and less from a weak speaker.
		own[id] = spread.sharpened(max(own[id], 0)) * min(x.passages[id].speakerWeight(terms), 1)
	}
	neighbours := x.neighbourScores(own, spread.decay)
	for id, score := range slices.Backward(own) {
		p := &x.passages[id]
		if p.isQuestion { // only now, since a question that matches should lift its answer in full
			score *= weakWeight
		}
		h := hit{id: int32(id), score: (score + neighbours[id]) * p.speakerWeight(terms)}
		if h.score > 0 && hits.admits(h) && eligible(p) {
			hits.add(h)
		}
	}
	return hits
}

// speakerWeight returns what a passage counts for because of who said it, for a query with these terms.
func (p *passage) speakerWeight(terms []string) float32 {
	switch {
	case p.speaker != "" && slices.Contains(terms, p.speaker):
		return namedWeight
	case p.isReply:
		return weakWeight
	}
	return 1
}

// ownScores returns how well each passage by itself matches a query: a weighted sum of z-scores.
func (x *Index) ownScores(q query) []float32 {
	sum := x.zeroed(&x.buffers.own)
	weight := float32(1)
	for i := range q {
		scores := x.bm25(q[i].terms)
		scoring.Standardise(scores)
		x.addMeaning(scores, q[i].vector)
		for id, score := range scores {
			sum[id] += weight * score
		}
		weight = weakWeight // for the turn before a follow-up
	}
	return sum
}

// neighbourScores returns, for each passage, the sum of the others' scores, decaying exponentially with distance.
func (x *Index) neighbourScores(scores []float32, decay float32) []float32 {
	sums := x.zeroed(&x.buffers.neighbours)
	var before, after float32
	for first, score := range scores {
		last := len(scores) - 1 - first
		if x.passages[first].opens {
			before = 0
		}
		sums[first] += before
		sums[last] += after
		before = decay * (before + score)
		after = decay * (after + scores[last])
		if x.passages[last].opens {
			after = 0
		}
	}
	return sums
}

// bm25 returns each passage's BM25 score.
func (x *Index) bm25(terms []string) []float32 {
	scores := x.zeroed(&x.buffers.words)
	meanLength := max(float64(x.length)/float64(len(x.passages)), 1)
	bm25 := scoring.BM25{K1: bm25K1, B: bm25B}
	for _, term := range terms {
		idf := x.idf(term)
		for _, p := range x.postings[term] {
			length := float64(x.passages[p.id].length) / meanLength
			scores[p.id] += idf * float32(bm25.Weight(float64(p.frequency), length))
		}
	}
	return scores
}

func (x *Index) idf(term string) float32 {
	having := max(len(x.postings[term]), x.outside.having[term])
	return float32(scoring.IDF(having, max(len(x.passages), x.outside.passages)))
}
