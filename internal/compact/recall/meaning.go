package recall

import (
	"slices"

	"precis/internal/compact/window"
)

// meaning holds the vectors of a conversation's texts, on whichever branch.
type meaning struct {
	model   string
	vectors map[Key]Vector
	length  int // of each
	bytes   int
	waiting []int32 // the passages that lack a vector, in order
}

func (m *meaning) size() int { return m.bytes }

// Model returns the embedder whose vectors the index holds, or "".
func (x *Index) Model() string { return x.meaning.model }

// Learn takes vectors of an embedder. Those of any other are dropped.
func (x *Index) Learn(model string, vectors map[Key]Vector) {
	const perVector = 56 // its key and its place in the map
	m := &x.meaning
	if model != m.model {
		*m = meaning{model: model, vectors: map[Key]Vector{}}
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

// Unembedded returns up to so many texts that lack a vector, and how many do. The oldest passages come first.
func (x *Index) Unembedded(most int) (texts []string, all int) {
	x.link()
	waiting := x.meaning.waiting
	for _, id := range waiting[:min(most, len(waiting))] {
		texts = append(texts, x.passages[id].text())
	}
	return texts, len(waiting)
}

// LacksVectors reports whether any passage that v does not show is without its vector.
func (x *Index) LacksVectors(v *window.View) bool {
	x.Update(v.Path)
	x.link()
	return slices.ContainsFunc(x.meaning.waiting, func(id int32) bool { return !x.passages[id].shownIn(v) })
}

// embed gives the parts of a query their vectors, if there is an embedder.
func (x *Index) embed(q query) {
	if x.Embed == nil {
		return
	}
	gists := make([]string, len(q))
	for i, part := range q {
		gists[i] = part.gist
	}
	vectors := x.Embed(gists)
	x.link()
	usual := x.sample()
	for i, vector := range vectors {
		if len(q[i].terms) == 0 { // such words mean nothing either
			continue
		}
		q[i].vector = vector
		q[i].centred = centred(vector, usual)
		q[i].usual = meanCosine(vector, usual)
	}
}

// sample returns vectors from all over the conversation.
func (x *Index) sample() (vectors []Vector) {
	const enough = 256
	for id := 0; id < len(x.passages); id += len(x.passages)/enough + 1 {
		if vector := x.passages[id].vector; vector != nil {
			vectors = append(vectors, vector)
		}
	}
	return vectors
}

// centred takes from a vector what the usual ones have in common, or the blandest passage would be near to all.
func centred(asked Vector, usual []Vector) Vector {
	sum := make([]float32, len(asked))
	asked.addTo(sum, 1)
	for _, vector := range usual {
		if len(vector) == len(asked) {
			vector.addTo(sum, -1/float32(len(usual)))
		}
	}
	return Quantise(sum)
}

func meanCosine(asked Vector, others []Vector) (mean float64) {
	for _, vector := range others {
		mean += Cosine(asked, vector) / float64(len(others))
	}
	return mean
}

// closeness says how near a passage is to a text in meaning: 0 as the usual passage, and 1 as the text itself.
// Unlike a cosine, that means much the same for any embedder. Without both vectors it is not known, and the
// share of the terms stands in for it.
func (x *Index) closeness(asked *part, id int32) (closeness float32, known bool) {
	vector := x.passages[id].vector
	if asked.vector == nil || len(vector) != len(asked.vector) || asked.usual >= 1 {
		return x.share(asked.terms, id), false
	}
	return float32((Cosine(asked.vector, vector) - asked.usual) / (1 - asked.usual)), true
}

// addMeaning adds to the standard scores of a text's words how near each passage is to it, in standard deviations too.
func (x *Index) addMeaning(scores []float32, asked *part) {
	if asked.vector == nil {
		return
	}
	near := x.scratch(forMeaning)
	var all spread
	for id := range x.passages {
		if vector := x.passages[id].vector; len(vector) == len(asked.vector) {
			near[id] = float32(dot(asked.centred, vector))
			all.add(near[id])
		}
	}
	mean, deviation := all.mean(), all.deviation()
	if deviation == 0 {
		return
	}
	for id := range x.passages {
		if len(x.passages[id].vector) == len(asked.vector) {
			scores[id] += meaningWeight * (near[id] - mean) / deviation
		} else { // one that still waits for its vector must not lose by that
			scores[id] += meaningWeight * scores[id]
		}
	}
}
