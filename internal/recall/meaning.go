package recall

import (
	"math"
	"slices"
)

// Meaning ranks passages by their embeddings, for questions whose words are not the fact's.
type Meaning struct {
	// Embed returns a vector for each text, or nil if it cannot.
	Embed   func(texts []string) [][]float32
	vectors map[[2]int][]int8 // by a passage's message and start
}

const (
	mostEmbedded = 16384 // the newest passages that are ranked by meaning
	mostAtOnce   = 1024  // passages embedded for one search
	batch        = 32
	// A passage is related if it is this many standard deviations closer to the query than the conversation's
	// passages are on average, which holds for models of any scale.
	standsOut = 2.5
)

// merge returns the hits by words and those by meaning, by turns. A nil Meaning finds nothing.
func (m *Meaning) merge(x *Index, query string, byWords top) top {
	byMeaning := m.search(x, query)
	var all top
	for i := range max(len(byWords), len(byMeaning)) {
		for _, list := range []top{byWords, byMeaning} {
			if i < len(list) && !slices.ContainsFunc(all, func(h hit) bool { return h.id == list[i].id }) {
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
	var n, sum, squares float64
	question := quantise(asked[0])
	for i := first; i < len(x.passages); i++ {
		if vector := m.vectors[x.passages[i].key()]; len(vector) == len(question) {
			h := hit{int32(i), float32(dot(question, vector))}
			if n, sum, squares = n+1, sum+float64(h.score), squares+float64(h.score)*float64(h.score); found.wants(h) {
				found.add(h)
			}
		}
	}
	const enough = 30 // with fewer passages nothing can stand out, so the best is taken
	least := sum/n + standsOut*math.Sqrt(squares/n-sum/n*sum/n)
	if n < enough {
		return found[:min(len(found), 1)]
	}
	return slices.DeleteFunc(found, func(h hit) bool { return float64(h.score) < least })
}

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
		m.vectors = map[[2]int][]int8{}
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
		}
	}
}

// quantise scales a vector to a common length, at a byte for each number.
func quantise(vector []float32) []int8 {
	var squares float64
	for _, value := range vector {
		squares += float64(value * value)
	}
	const usual = 24 // the size of an average number
	scale, small := usual*math.Sqrt(float64(len(vector))/max(squares, 1e-12)), make([]int8, len(vector))
	for i, value := range vector {
		small[i] = int8(min(max(math.Round(float64(value)*scale), -127), 127))
	}
	return small
}

func dot(a, b []int8) (sum int) {
	for i := range a {
		sum += int(a[i]) * int(b[i])
	}
	return sum
}
