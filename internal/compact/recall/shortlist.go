package recall

import (
	"math"
	"math/bits"
	"slices"
	"sort"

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

// score returns a shortlist for each text. It rates every section by the terms that it shares with the text, and by its
// passage that is nearest in meaning.
func (p *Project) score(texts ...queryText) (lists []*shortlist) {
	if len(texts) == 0 {
		return nil
	}
	all := shortlist{project: p}
	for i, other := range p.Others {
		for k := range other.Sketch.Sections {
			all.candidates = append(all.candidates, candidate{int32(i), int32(k)})
			all.passages += len(other.Sketch.Sections[k].Places)
		}
	}
	postings := all.postings(query(texts).terms())
	for _, text := range texts {
		list := all
		list.addTerms(text.terms, postings)
		if text.vector != nil {
			list.addMeaning(signsOf(text.vector))
		}
		lists = append(lists, &list)
	}
	return lists
}

// postings returns the indexes of the candidates that have each term, by its hash. It reads every term of the project,
// and so is most of the work of a search in a large one.
func (s *shortlist) postings(terms []string) map[uint32][]int32 {
	var mayMatch [math.MaxUint16 + 1]bool // by the end of a hash; it spares most lookups in the map
	postings := map[uint32][]int32{}
	for _, term := range terms {
		postings[hashOf(term)] = nil
		mayMatch[uint16(hashOf(term))] = true
	}
	for at, c := range s.candidates {
		for _, hash := range s.project.section(c).Terms {
			if !mayMatch[uint16(hash)] {
				continue
			}
			if having, isAsked := postings[hash]; isAsked {
				postings[hash] = append(having, int32(at))
			}
		}
	}
	return postings
}

func (s *shortlist) addTerms(terms []string, postings map[uint32][]int32) {
	s.scores = make([]float32, len(s.candidates))
	s.having = map[string]int{}
	for _, term := range terms {
		having := postings[hashOf(term)]
		s.having[term] = len(having)
		weight := float32(scoring.IDF(len(having), len(s.candidates)))
		for _, at := range having {
			s.scores[at] += weight
		}
	}
	scoring.Standardise(s.scores)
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
	var kept []int32 // the best so far, best first
	room := passages
	for at, score := range s.scores {
		if room <= 0 && score <= s.scores[kept[len(kept)-1]] {
			continue
		}
		place := sort.Search(len(kept), func(i int) bool { return s.scores[kept[i]] < score })
		kept = slices.Insert(kept, place, int32(at))
		room -= s.size(int32(at))
		for last := kept[len(kept)-1]; room+s.size(last) <= 0; last = kept[len(kept)-1] {
			room += s.size(last)
			kept = kept[:len(kept)-1]
		}
	}
	for _, at := range kept {
		chosen = append(chosen, s.candidates[at])
	}
	return chosen
}

// size returns how many passages the candidate of that index has.
func (s *shortlist) size(at int32) int { return len(s.project.section(s.candidates[at]).Places) }
