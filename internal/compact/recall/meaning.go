package recall

import (
	"slices"

	"precis/internal/compact/scoring"
	"precis/internal/compact/window"
)

// meaning holds the vectors of a conversation's passages, on all its branches.
type meaning struct {
	model   string
	vectors map[Key]Vector
	length  int // of each
	bytes   int
	waiting []int32 // the passages that lack a vector, in order
}

// Model returns the embedder whose vectors the index holds, or "".
func (x *Index) Model() string { return x.meaning.model }

// Learn adds vectors that model has made. If the index held another model's, those are dropped.
func (x *Index) Learn(model string, vectors map[Key]Vector) {
	m := &x.meaning
	if model != m.model {
		*m = meaning{model: model}
		for id := range x.passages {
			x.passages[id].vector = nil
			m.waiting = append(m.waiting, int32(id))
		}
	}
	m.add(vectors)
}

func (m *meaning) add(vectors map[Key]Vector) {
	if m.vectors == nil {
		m.vectors = map[Key]Vector{}
	}
	for key, vector := range vectors {
		if m.length == 0 {
			m.length = len(vector)
		}
		if m.vectors[key] == nil && len(vector) == m.length { // one of another length is damaged
			m.vectors[key] = vector
			m.bytes += bytesPerVector + len(vector)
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

// Unembedded returns the texts of the oldest passages that lack a vector, up to most, and how many lack one in all.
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

// embed gives the texts of a query their vectors and baselines, if there is an embedder.
func (x *Index) embed(q query) {
	if x.Embed == nil {
		return
	}
	excerpts := make([]string, len(q))
	for i, text := range q {
		excerpts[i] = text.excerpt
	}
	vectors := x.Embed(excerpts)
	x.link()
	for i, vector := range vectors {
		if len(q[i].terms) > 0 { // a text of stop words alone has no meaning to search by
			q[i].vector, q[i].baseline = vector, x.meanCosine(vector)
		}
	}
}

// meanCosine returns the mean cosine of a vector with an even sample of the passages.
func (x *Index) meanCosine(vector Vector) float64 {
	sample := x.outside.neutral
	for id := 0; id < len(x.passages) && x.outside.neutral == nil; id += len(x.passages)/baselineSample + 1 {
		if other := x.passages[id].vector; other != nil {
			sample = append(sample, other)
		}
	}
	var cosines scoring.Stats
	for _, other := range sample {
		cosines.Add(Cosine(vector, other))
	}
	return cosines.Mean()
}

// addMeaning adds, to the z-score of each passage's BM25, the weighted z-score of its similarity to a vector.
func (x *Index) addMeaning(scores []float32, vector Vector) {
	if vector == nil {
		return
	}
	similarity := x.zeroed(&x.buffers.meaning)
	var all scoring.Stats
	for id := range x.passages {
		if other := x.passages[id].vector; len(other) == len(vector) {
			similarity[id] = float32(dot(vector, other))
			all.Add(float64(similarity[id]))
		}
	}
	mean, deviation := float32(all.Mean()), float32(all.Deviation())
	if deviation == 0 {
		return
	}
	for id := range x.passages {
		if len(x.passages[id].vector) == len(vector) {
			scores[id] += meaningWeight * (similarity[id] - mean) / deviation
		} else { // its words stand in for a vector that is still to come, or it would rank too low
			scores[id] += meaningWeight * scores[id]
		}
	}
}
