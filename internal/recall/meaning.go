package recall

import (
	"math"
	"slices"
)

// meaningWeight is what nearness in meaning counts for, where the words count for 1. It was chosen on half of LoCoMo.
const meaningWeight = 1.5

// meaning holds the vectors of a conversation's texts, on whichever branch.
type meaning struct {
	model   string
	vectors map[Key]Vector
	length  int // of each
	bytes   int
	waiting []int32 // the passages that lack a vector, in order

	sentences []string // those that may be rules and lack a vector
	sifted    int      // the entries that have been searched for them
}

func (m *meaning) size() int { return m.bytes }

// Model returns the embedder whose vectors the index holds, or "".
func (x *Index) Model() string { return x.meaning.model }

// Learn takes vectors of an embedder. Those of any other are dropped.
func (x *Index) Learn(model string, vectors map[Key]Vector) {
	const perVector = 56 // its key and its place in the map
	m := &x.meaning
	if model != m.model {
		*m = meaning{model: model, vectors: map[Key]Vector{}, sentences: exampleTexts()}
		for id := range x.passages {
			x.passages[id].vector = nil
			m.waiting = append(m.waiting, int32(id))
		}
	}
	for key, vector := range vectors {
		if m.length == 0 {
			m.length = len(vector)
		}
		if m.vectors[key] == nil && len(vector) == m.length { // one of another length is damaged
			m.vectors[key] = vector
			m.bytes += perVector + len(vector)
		}
	}
}

// link gives the waiting passages the vectors that have been learned.
func (x *Index) link() {
	m := &x.meaning
	m.waiting = slices.DeleteFunc(m.waiting, func(id int32) bool {
		p := &x.passages[id]
		p.vector = m.vectors[p.key]
		return p.vector != nil
	})
}

// Unembedded returns up to so many texts that lack a vector, and about how many do. The oldest passages come first.
func (x *Index) Unembedded(most int) (texts []string, all int) {
	x.link()
	waiting := x.meaning.waiting
	for _, id := range waiting[:min(most, len(waiting))] {
		texts = append(texts, x.passages[id].text())
	}
	texts = append(texts, x.unembeddedSentences(most-len(texts))...)
	return texts, len(waiting) + len(x.meaning.sentences)
}

// nearest is the passage that is nearest to a text in meaning.
type nearest struct {
	id        int
	standsOut float32 // beyond what the nearest of so many would by chance, in standard deviations
}

// addMeaning adds to the standard scores of a query's words how near each passage is to it in meaning.
func (x *Index) addMeaning(scores []float32, q query) (own nearest) {
	if x.Embed == nil {
		return nearest{}
	}
	gists := make([]string, len(q))
	for i, part := range q {
		gists[i] = part.gist
	}
	vectors := x.Embed(gists)
	x.link()
	for i, asked := range vectors {
		found := x.addNearness(scores, x.centred(asked), meaningWeight*q[i].weight)
		if i == 0 && q[i].weight > 0 {
			own = found
		}
	}
	return own
}

// centred takes from a vector what the conversation's passages have in common, or the blandest would be near to all.
func (x *Index) centred(asked Vector) Vector {
	const enough = 256 // passages, evenly spread
	sum := make([]float32, len(asked))
	var count float32
	for id := 0; id < len(x.passages); id += len(x.passages)/enough + 1 {
		if vector := x.passages[id].vector; len(vector) == len(asked) {
			vector.addTo(sum, 1)
			count++
		}
	}
	for i := range sum {
		sum[i] = float32(asked[i]) - sum[i]/max(count, 1)
	}
	return Quantise(sum)
}

// addNearness adds in standard deviations, which hold for models of any scale.
func (x *Index) addNearness(scores []float32, asked Vector, weight float32) nearest {
	const usualBest = 3 // standard deviations
	near := x.scratch(1)
	var all spread
	for id := range x.passages {
		if vector := x.passages[id].vector; len(vector) == len(asked) {
			near[id] = float32(dot(asked, vector))
			all.add(near[id])
		}
	}
	mean, deviation := all.mean(), all.deviation()
	if deviation == 0 {
		return nearest{}
	}
	for id := range x.passages {
		if len(x.passages[id].vector) == len(asked) {
			scores[id] += weight * (near[id] - mean) / deviation
		} else { // one that still waits for its vector must not lose by that
			scores[id] += weight * min(scores[id], usualBest)
		}
	}
	byChance := float32(math.Sqrt(2 * math.Log(all.count)))
	return nearest{id: slices.Index(near, all.most), standsOut: (all.most-mean)/deviation - byChance}
}

// spread gathers the mean, the standard deviation and the largest of some numbers.
type spread struct {
	count, sum, squares float64
	most                float32
}

func (s *spread) add(value float32) {
	if s.count == 0 || value > s.most {
		s.most = value
	}
	s.count++
	s.sum += float64(value)
	s.squares += float64(value) * float64(value)
}

func (s *spread) mean() float32 { return float32(s.sum / max(s.count, 1)) }

func (s *spread) deviation() float32 {
	n := max(s.count, 1)
	return float32(math.Sqrt(max(s.squares/n-s.sum*s.sum/n/n, 0)))
}
