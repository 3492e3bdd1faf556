package recall

// A search always finds something. Whether a request needs it is a guess, from how much of the request's words a
// passage has and how close it is in meaning. No word is a cue, so the guess is the same for an order as for a
// question, and in any language.

import (
	"slices"

	"precis/internal/compact/window"
)

// These were chosen on the same data as the ranking's weights, and on short chats written for the purpose.
const (
	// A source bears on a request if it is so close to it.
	leastClose = 0.25
	// Where closeness is not known, so much of the request's terms must do.
	leastShare = 0.15
	// With so good a fit, any passage does; a request is then about it, and does not just touch on it.
	leastFit = 0.55

	// Talk goes on from its newest passages. It has turned to the past if a passage there fits so many times as well.
	newestPassages = 4
	leadOfQuestion = 1.5
	leadOfOthers   = 6

	// leastScore is the share of the best hit's score that another needs, to be quoted with it.
	leastScore = 0.25
)

// needed returns the hits that a request needs, the best first, and the most of them to quote.
func (x *Index) needed(v *window.View, q query, hits top, f form) (needed top, most int) {
	own := &q[0]
	bearing := slices.DeleteFunc(slices.Clone(hits), func(h hit) bool {
		return x.passages[h.id].shownIn(v) || !x.bears(q, h.id) && !x.answersOneThatBears(q, h.id)
	})
	if len(bearing) == 0 {
		return nil, 0
	}
	fittest, fit := x.fittest(own, bearing)
	turned := fit >= f.lead()*x.fitOfNewest(own)
	// The fittest goes first, since a run of weak hits, each lifting the next, must not crowd it out.
	switch {
	case f == telling && !turned, x.viewAnswers(v, own, hits, fit):
		return nil, 0
	case f == telling, !turned, fit < leastFit:
		return slices.Insert(bearing.near(leastScore), 0, fittest), mostUnasked
	}
	return slices.Insert(hits.near(leastScore), 0, fittest), mostHits
}

func (f form) lead() float32 {
	if f == asking {
		return leadOfQuestion
	}
	return leadOfOthers
}

// bears reports whether a passage may matter to any part of a query.
func (x *Index) bears(q query, id int32) bool {
	return slices.ContainsFunc(q, func(asked part) bool {
		closeness, known := x.closeness(&asked, id)
		isClose := closeness >= leastClose || !known && closeness >= leastShare
		return isClose && x.passages[id].isSource(&asked) || x.fit(&asked, id) >= leastFit
	})
}

func (x *Index) answersOneThatBears(q query, id int32) bool {
	return id > 0 && x.passages[id-1].asks && x.bears(q, id-1)
}

// isSource reports whether a passage states something, and is not the model's own.
func (p *passage) isSource(asked *part) bool { return !p.asks && p.weight(asked.terms) >= 1 }

// viewAnswers reports whether a source in view has all of a text's terms, and fits it better than the best out of view.
func (x *Index) viewAnswers(v *window.View, asked *part, hits top, best float32) bool {
	return slices.ContainsFunc(hits, func(h hit) bool {
		p := &x.passages[h.id]
		return p.shownIn(v) && p.isSource(asked) && x.share(asked.terms, h.id) == 1 && x.fit(asked, h.id) > best
	})
}

// fittest returns the first of the hits that fit a text best, where what is no source counts for less.
func (x *Index) fittest(asked *part, hits top) (fittest hit, best float32) {
	fittest = hits[0]
	for _, h := range hits {
		fit := x.fit(asked, h.id)
		if !x.passages[h.id].isSource(asked) {
			fit *= lesserWeight
		}
		if fit > best {
			fittest, best = h, fit
		}
	}
	return fittest, best
}

func (x *Index) fitOfNewest(asked *part) (best float32) {
	for id := max(len(x.passages)-newestPassages, 0); id < len(x.passages); id++ {
		best = max(best, x.fit(asked, int32(id)))
	}
	return best
}

// fit returns how well a passage suits a text, in words and in meaning: up to 1 for each.
func (x *Index) fit(asked *part, id int32) float32 {
	closeness, _ := x.closeness(asked, id)
	return x.share(asked.terms, id) + closeness
}

// share returns how much of some terms, by rarity, a passage has.
func (x *Index) share(terms []string, id int32) float32 {
	var all, had float32
	for _, term := range terms {
		rarity := x.rarity(term)
		all += rarity
		if x.has(term, id) {
			had += rarity
		}
	}
	if had == 0 {
		return 0
	}
	return had / all
}
