package recall

import (
	"math"
	"slices"
)

// Meaning ranks passages by their embeddings, for questions whose words are not the fact's.
type Meaning struct {
	// Embed returns a vector for each text, or nil if it cannot.
	Embed      func(texts []string) [][]float32
	vectors    map[[2]int][]int8 // by a passage's message and start
	dimensions int
}

const (
	mostEmbedded    = 16384 // the newest passages that are ranked by meaning
	mostAtOnce      = 1024  // passages embedded for one search
	batch           = 32    // passages in one request to the embedder
	enoughToCompare = 30    // with fewer passages nothing can stand out, so the best is taken
	// A passage is related if it is this many standard deviations closer to the query than the conversation's
	// passages are on average, which holds for models of any scale.
	standsOut = 2.5
)

// size returns about how many bytes the vectors take.
func (m *Meaning) size() int {
	const perVector = 56 // its key and its place in the map
	if m == nil {
		return 0
	}
	return len(m.vectors) * (m.dimensions + perVector)
}

// merge returns the hits by words and those by meaning, by turns. A nil Meaning finds nothing.
func (m *Meaning) merge(x *Index, query string, byWords top) top {
	byMeaning := m.search(x, query)
	var all top
	for i := range max(len(byWords), len(byMeaning)) {
		for _, list := range []top{byWords, byMeaning} {
			if i < len(list) && !all.has(list[i].id) {
				all = append(all, list[i])
			}
		}
	}
	return all
}

func (m *Meaning) search(x *Index, query string) (found top) {
	if m == nil {
		return nil
	}
	first := max(len(x.passages)-mostEmbedded, 0)
	m.learn(x.passages[first:])
	asked := m.Embed([]string{query[:sentenceEnd(query)]})
	if len(asked) != 1 {
		return nil
	}
	var scores spread
	question := quantise(asked[0])
	for i := first; i < len(x.passages); i++ {
		vector := m.vectors[x.passages[i].key()]
		if len(vector) != len(question) {
			continue
		}
		h := hit{id: int32(i), score: float32(dot(question, vector))}
		scores.add(float64(h.score))
		if found.wants(h) {
			found.add(h)
		}
	}
	if scores.count < enoughToCompare {
		return found[:min(len(found), 1)]
	}
	least := scores.mean() + standsOut*scores.deviation()
	return slices.DeleteFunc(found, func(h hit) bool { return float64(h.score) < least })
}

// spread gathers the mean and the standard deviation of some numbers.
type spread struct{ count, sum, squares float64 }

func (s *spread) add(value float64) {
	s.count++
	s.sum += value
	s.squares += value * value
}

func (s *spread) mean() float64 { return s.sum / s.count }

func (s *spread) deviation() float64 { return math.Sqrt(s.squares/s.count - s.mean()*s.mean()) }

// sentenceEnd returns where the first passage's worth of text ends.
func sentenceEnd(text string) int {
	for _, end := range spans(text, 2*passageBytes) {
		return end
	}
	return 0
}

func (p *passage) key() [2]int { return [2]int{p.seq, p.start} }

// learn embeds passages that have no vector yet, the newest first.
func (m *Meaning) learn(passages []passage) {
	if m.vectors == nil || len(m.vectors) > 2*mostEmbedded {
		m.keepOnly(passages)
	}
	var missing []*passage
	for i := len(passages) - 1; i >= 0 && len(missing) < mostAtOnce; i-- {
		if m.vectors[passages[i].key()] == nil {
			missing = append(missing, &passages[i])
		}
	}
	for part := range slices.Chunk(missing, batch) {
		texts := make([]string, len(part))
		for i, p := range part {
			texts[i] = p.text()
		}
		vectors := m.Embed(texts)
		if len(vectors) != len(part) {
			return
		}
		for i, p := range part {
			m.vectors[p.key()] = quantise(vectors[i])
			m.dimensions = len(vectors[i])
		}
	}
}

// keepOnly drops the vectors of older passages, and of other branches.
func (m *Meaning) keepOnly(passages []passage) {
	kept := map[[2]int][]int8{}
	for i := range passages {
		key := passages[i].key()
		if vector := m.vectors[key]; vector != nil {
			kept[key] = vector
		}
	}
	m.vectors = kept
}

// quantise scales a vector to a common length, at a byte for each number.
func quantise(vector []float32) []int8 {
	var squares float64
	for _, value := range vector {
		squares += float64(value * value)
	}
	const (
		usual   = 24 // the size of an average number, so that one five times as large still fits a byte
		notZero = 1e-12
	)
	scale := usual * math.Sqrt(float64(len(vector))/max(squares, notZero))
	small := make([]int8, len(vector))
	for i, value := range vector {
		small[i] = int8(min(max(math.Round(float64(value)*scale), -math.MaxInt8), math.MaxInt8))
	}
	return small
}

func dot(a, b []int8) (sum int) {
	for i := range a {
		sum += int(a[i]) * int(b[i])
	}
	return sum
}
