package recall

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"precis/internal/chat"
)

const (
	passageBytes = 280
	maxQuery     = 2000 // bytes at either end of a text that it is searched by
)

// Index knows the passages of one branch by their terms. Its zero value is empty. It is not safe for concurrent use.
type Index struct {
	// Meaning, if set, ranks passages by what they mean as well.
	Meaning *Meaning

	entries, last int // how many are indexed, and the number of the last
	passages      []passage
	postings      map[string][]int32
	corrections   []int32 // the passages in which the user corrects something
	scores        []float32
}

type passage struct {
	seq, start, end int
	message         *chat.Message
	weight          float32
}

func (p *passage) text() string { return p.message.Text[p.start:p.end] }

func (p *passage) quote() chat.Passage {
	return chat.Passage{Seq: p.seq, Speaker: p.message.Speaker(), Text: strings.TrimSpace(p.text())}
}

// Update brings the index to path, which usually extends the last one.
func (x *Index) Update(path []chat.Entry) {
	if x.postings == nil || x.entries > len(path) || x.entries > 0 && path[x.entries-1].Seq != x.last {
		*x = Index{Meaning: x.Meaning, postings: map[string][]int32{}}
	}
	for ; x.entries < len(path); x.entries++ {
		e := &path[x.entries]
		if x.last = e.Seq; e.Kind == chat.KindMessage && e.Message.Tool != ToolName {
			for start, end := range spans(e.Message.Text, passageBytes) {
				x.add(passage{seq: e.Seq, start: start, end: end, message: e.Message})
			}
		}
	}
}

func (x *Index) add(p passage) {
	id, length := int32(len(x.passages)), 0
	for term := range terms(p.text()) {
		list, known := x.postings[term]
		if length++; !known {
			term = strings.Clone(term)
		} else if list[len(list)-1] == id {
			continue
		}
		x.postings[term] = append(list, id)
	}
	const usualLength, ownWords = 20.0, 1.3
	if p.weight = 1 / (0.75 + 0.25*float32(length)/usualLength); p.message.IsRequest() {
		if p.weight *= ownWords; hasCue(p.text(), correcting) {
			x.corrections = append(x.corrections, id)
		}
	}
	x.passages = append(x.passages, p)
}

// hit is a passage that matches a query.
type hit struct {
	id    int32
	score float32
}

func best(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(b.id, a.id)) }

// top keeps the best few of the hits that it is offered.
type top []hit

const kept = 16

func (t *top) wants(h hit) bool { return len(*t) < kept || best(h, (*t)[kept-1]) < 0 }

func (t *top) add(h hit) {
	at, _ := slices.BinarySearchFunc(*t, h, best)
	*t = slices.Insert(*t, at, h)[:min(len(*t)+1, kept)]
}

// rarity is high for a term that few passages have, and 0 for one that none has.
func (x *Index) rarity(term string) float32 {
	n := len(x.postings[term])
	if n == 0 {
		return 0
	}
	return float32(math.Log(1 + float64(len(x.passages))/float64(n)))
}

func distinct(text string) []string {
	if len(text) > 2*maxQuery {
		text = chat.Head(text, maxQuery) + " " + chat.Tail(text, maxQuery)
	}
	return slices.Compact(slices.Sorted(terms(text)))
}

// search returns the wanted passages that match query best. A score of 1 is a passage of usual length with all the
// query's terms that the conversation has at all.
func (x *Index) search(query string, wanted func(*passage) bool) (found top) {
	const mostTerms = 32
	words := distinct(query)
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Compare(x.rarity(b), x.rarity(a)) })
	x.scores = slices.Grow(x.scores[:0], len(x.passages))[:len(x.passages)]
	clear(x.scores)
	var whole float32
	for i, term := range words {
		rarity := x.rarity(term)
		if whole += rarity; i < mostTerms {
			for _, id := range x.postings[term] {
				x.scores[id] += rarity
			}
		}
	}
	for id := len(x.scores) - 1; id >= 0; id-- {
		if h := (hit{int32(id), x.scores[id] * x.passages[id].weight / whole}); x.scores[id] > 0 && found.wants(h) && wanted(&x.passages[id]) {
			found.add(h)
		}
	}
	return found
}

// correction returns the newest later passage in which the user corrects what the passage id says, or -1.
// It must share the rarest of the terms that are met anywhere else and a good part of the rest, or follow at once.
func (x *Index) correction(id int32) int32 {
	const looked, shared = 500, 0.3
	own := distinct(x.passages[id].text())
	for _, later := range slices.Backward(x.corrections[max(len(x.corrections)-looked, 0):]) {
		if x.passages[later].seq <= x.passages[id].seq {
			break
		}
		var both, all, rarest float32
		for _, term := range own {
			if _, has := slices.BinarySearch(x.postings[term], later); len(x.postings[term]) > 1 {
				if all += x.rarity(term); has {
					both, rarest = both+x.rarity(term), max(rarest, x.rarity(term))
				}
			}
		}
		topical := slices.IndexFunc(own, func(term string) bool { return len(x.postings[term]) > 1 && x.rarity(term) > rarest }) < 0
		if both > shared*all && topical || x.answers(later, id) {
			return later
		}
	}
	return -1
}

// answers reports whether later is a short remark in the user's next message after the request id.
func (x *Index) answers(later, id int32) bool {
	const fewTerms, near = 5, 4
	if !x.passages[id].message.IsRequest() || later-id > near || len(distinct(x.passages[later].text())) > fewTerms {
		return false
	}
	return !slices.ContainsFunc(x.passages[id+1:later], func(p passage) bool { return p.message.IsRequest() })
}
