package catalogue

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/compact/scoring"
	"precis/internal/text/words"
)

// index scores tools by the words that they share with a query. A tool is known by its place in the catalogue.
type index struct {
	postings map[string][]posting
	terms    [][]string // of each tool
	norms    []float64  // of each tool's weights
}

// posting is the weight of a term in a tool.
type posting struct {
	tool   int
	weight float64
}

func newIndex(tools []*tool) index {
	x := index{postings: map[string][]posting{}, terms: make([][]string, len(tools)), norms: make([]float64, len(tools))}
	stems := words.Stems{}
	lengths := make([]float64, len(tools))
	allLengths := 0.0
	for id, t := range tools {
		for term, frequency := range t.frequencies(stems) {
			x.postings[term] = append(x.postings[term], posting{id, frequency})
			x.terms[id] = append(x.terms[id], term)
			lengths[id] += frequency
		}
		slices.Sort(x.terms[id]) // so that sums come out the same every time
		allLengths += lengths[id]
	}
	meanLength := allLengths / float64(len(tools))
	bm25 := scoring.BM25{K1: bm25K1, B: bm25B}
	for _, postings := range x.postings {
		rarity := scoring.IDF(len(postings), len(tools)) / scoring.IDF(1, len(tools))
		for i := range postings {
			p := &postings[i]
			p.weight = rarity * bm25.Weight(p.weight, lengths[p.tool]/meanLength)
			x.norms[p.tool] = math.Hypot(x.norms[p.tool], p.weight)
		}
	}
	return x
}

// frequencies returns how often each term occurs in t, weighted by where.
func (t *tool) frequencies(stems words.Stems) map[string]float64 {
	all := map[string]float64{}
	add := func(text string, weight float64) {
		for _, term := range termsOf(text, stems) {
			all[term] += weight
		}
	}
	add(t.Name, nameWeight)
	add(gjson.Get(t.Text, "description").Str, 1)
	add(strings.Join(parameterWords(gjson.Get(t.Text, "parameters"), maxDepth), " "), parameterWeight)
	return all
}

// termsOf returns the terms of a text, with those inside names such as getTideTable.
func termsOf(text string, stems words.Stems) []string {
	inNames := strings.Join(slices.Collect(words.Parts(text)), " ")
	return stems.Terms(text + " " + inNames)
}

var nameJoint = regexp.MustCompile(`(\p{Ll})(\p{Lu})|[_.-]+`)

// nameParts returns the words of a name.
func nameParts(name string) []string {
	return strings.Fields(nameJoint.ReplaceAllString(name, "$1 $2"))
}

// byWords returns each tool's score for some terms.
func (x *index) byWords(terms []string) []float64 {
	scores := make([]float64, len(x.terms))
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms))) {
		for _, p := range x.postings[term] {
			scores[p.tool] += p.weight
		}
	}
	return scores
}

// addMeaning adds to the scores of the tools whose cosines stand out from the others.
func addMeaning(scores, cosines []float64) {
	var all scoring.Stats
	for _, cosine := range cosines {
		all.Add(cosine)
	}
	for id, cosine := range cosines {
		scores[id] += meaningWeight * max(all.Standard(cosine)-meaningFloor, 0)
	}
}

// lend has the best tools add to the scores of those that resemble them.
func (x *index) lend(scores []float64) {
	own := slices.Clone(scores)
	best := ranked(own)
	for _, lender := range best[:min(len(best), lenders)] {
		for _, term := range x.terms[lender] {
			postings := x.postings[term]
			at, _ := slices.BinarySearchFunc(postings, lender, func(p posting, id int) int { return p.tool - id })
			lent := lendShare * own[lender] * postings[at].weight / x.norms[lender]
			for _, p := range postings {
				if p.tool != lender {
					scores[p.tool] += lent * p.weight / x.norms[p.tool]
				}
			}
		}
	}
}

// ranked returns the tools that have a score, the best first.
func ranked(scores []float64) (ids []int) {
	for id, score := range scores {
		if score > 0 {
			ids = append(ids, id)
		}
	}
	slices.SortStableFunc(ids, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return ids
}
