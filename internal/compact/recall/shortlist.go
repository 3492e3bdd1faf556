package recall

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"

	"precis/internal/compact/scoring"
)

// candidate is a section of another conversation.
type candidate struct {
	other, section int32 // indexes
}

// shortlist is the sections of a project, scored for one text.
type shortlist struct {
	project    *Project
	candidates []candidate
	passages   int            // in all of them
	having     map[string]int // how many of them have each term of the text
	scores     []float32
}

func (p *Project) section(c candidate) *Section { return &p.Others[c.other].Sketch.Sections[c.section] }

// score rates every section by the terms that it shares with a text, and by its passage that is nearest in meaning.
func (p *Project) score(text queryText) *shortlist {
	s := &shortlist{project: p, having: map[string]int{}}
	for i, other := range p.Others {
		for k := range other.Sketch.Sections {
			s.candidates = append(s.candidates, candidate{int32(i), int32(k)})
			s.passages += len(other.Sketch.Sections[k].Places)
		}
	}
	s.scores = make([]float32, len(s.candidates))
	counts := make([]int, len(text.terms))
	for _, term := range s.matches(text.terms) {
		counts[term]++
	}
	weights := make([]float32, len(text.terms))
	for i, count := range counts {
		s.having[text.terms[i]] = count
		weights[i] = float32(scoring.IDF(count, len(s.candidates)))
	}
	for at, term := range s.matches(text.terms) {
		s.scores[at] += weights[term]
	}
	scoring.Standardise(s.scores)
	if text.vector != nil {
		s.addMeaning(signsOf(text.vector))
	}
	return s
}

// matches yields the index of a candidate and of a term, for each term that each candidate has.
func (s *shortlist) matches(terms []string) iter.Seq2[int, int] {
	var mayMatch [math.MaxUint16 + 1]bool // by the end of a hash; it spares most lookups in the map
	places := map[uint32]int{}
	for i, term := range terms {
		places[hashOf(term)] = i
		mayMatch[uint16(hashOf(term))] = true
	}
	return func(yield func(int, int) bool) {
		for at, c := range s.candidates {
			for _, hash := range s.project.section(c).Terms {
				if !mayMatch[uint16(hash)] {
					continue
				}
				if term, found := places[hash]; found && !yield(at, term) {
					return
				}
			}
		}
	}
}

func (s *shortlist) addMeaning(asked Signs) {
	nearest := make([]float32, len(s.candidates))
	var all scoring.Stats
	for at, c := range s.candidates {
		signs := s.project.section(c).Signs
		if signs == nil || !s.project.Others[c.other].HasSigns {
			continue
		}
		for i := range signs {
			nearest[at] = max(nearest[at], asked.shared(&signs[i]))
		}
		all.Add(float64(nearest[at]))
	}
	for at := range s.scores {
		if nearest[at] > 0 {
			s.scores[at] += float32(all.Standard(float64(nearest[at])))
		} else { // its words stand in
			s.scores[at] *= 2
		}
	}
}

// shared returns how many of their signs are the same.
func (s *Signs) shared(other *Signs) float32 {
	count := 0
	for i := range s {
		count += bits.OnesCount64(^(s[i] ^ other[i]))
	}
	return float32(count)
}

// best returns the best candidates, as many as have so many passages. Of equal ones it takes the newer.
func (s *shortlist) best(passages int) (chosen []candidate) {
	order := make([]int32, len(s.candidates))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Or(cmp.Compare(s.scores[b], s.scores[a]), int(a-b)) })
	for _, at := range order {
		if passages <= 0 {
			break
		}
		chosen = append(chosen, s.candidates[at])
		passages -= len(s.project.section(s.candidates[at]).Places)
	}
	return chosen
}
