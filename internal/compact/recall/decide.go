package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ledger"
	"precis/internal/compact/window"
)

// Needed returns the passages out of view that a request seems to need. It implements [Source].
func (x *Index) Needed(v *window.View, request string, budget int) []chat.Passage {
	if v.Whole() {
		return nil
	}
	x.Update(v.Path)
	q := x.queryFor(v, request)
	if len(q.terms()) == 0 {
		return nil
	}
	valid := validIn(v)
	hits, limit := x.decide(v, q, x.formOf(request), x.rank(q, withinConversation, valid))
	if documents := x.documentsAskedAbout(v, hits); documents != nil {
		inTalk := func(p *passage) bool { return valid(p) && !slices.Contains(documents, p.seq) }
		talk := x.quote(v, inTalk, hits, min(limit, fewPassages), budget/talkDivisor)
		return append(talk, x.fromDocuments(v, q, documents, budget-v.Count(window.Quote(talk)))...)
	}
	budget = min(budget, v.RecallBudget())
	if len(hits) > 0 {
		return x.quote(v, valid, hits, limit, budget)
	}
	facts := slices.Collect(ledger.Facts(chat.Ends(request, maxQueryBytes)))
	for _, fact := range facts[:min(len(facts), maxFacts)] {
		if passages := x.quote(v, valid, x.rareMentions(v, fact), 1, budget); passages != nil {
			return passages
		}
	}
	return nil
}

// decide returns the hits to quote, in order of preference, and how many of them at most. [Index] has the rules.
func (x *Index) decide(v *window.View, q query, f form, hits ranking) (chosen ranking, limit int) {
	relevant := slices.DeleteFunc(slices.Clone(hits), func(h hit) bool {
		return x.passages[h.id].shownIn(v) || !x.isRelevant(q, h.id)
	})
	if len(relevant) == 0 {
		return nil, 0
	}
	request := &q[0]
	best, fit := x.bestFit(request, relevant)
	answeredInView := slices.ContainsFunc(hits, func(h hit) bool {
		if !x.passages[h.id].shownIn(v) {
			return false
		}
		m := x.match(request, h.id)
		return m.isSource && m.coverage == 1 && m.fit() > fit
	})
	margin := float32(otherMargin)
	if f == question {
		margin = questionMargin
	}
	turnsToPast := fit >= margin*x.recentFit(request)

	switch {
	case answeredInView, f == remark && !turnsToPast:
		return nil, 0
	case f == remark, !turnsToPast, fit < goodFit:
		chosen, limit = relevant, fewPassages
	default:
		chosen, limit = hits, maxHits
	}
	// The best fit goes first, or a run of weak hits that lift one another's scores could crowd it out.
	return slices.Insert(chosen.within(minRelativeScore), 0, best), limit
}

// match is how well one passage matches a text. A hit's score only compares it with the other passages, so the best
// hit may still be a poor match. These measures are absolute.
type match struct {
	// coverage is the share of the text's terms that the passage has, each weighted by its IDF.
	coverage float32
	// closeness is their cosine, scaled so that the conversation's average passage has 0 and the text itself 1. Unlike a
	// raw cosine, that means much the same for every embedder. Without vectors it is the coverage.
	closeness  float32
	hasVectors bool
	// isSource says that the passage can be evidence: it is no question, and its speaker has no weakWeight.
	isSource bool
}

// fit is the match in words and in meaning together, up to 1 for each.
func (m match) fit() float32 { return m.coverage + m.closeness }

func (x *Index) match(text *queryText, id int32) match {
	p := &x.passages[id]
	m := match{
		coverage:   x.coverage(text.terms, id),
		hasVectors: text.vector != nil && len(p.vector) == len(text.vector) && text.baseline < 1,
		isSource:   !p.isQuestion && p.speakerWeight(text.terms) >= 1,
	}
	m.closeness = m.coverage
	if m.hasVectors {
		m.closeness = float32((Cosine(text.vector, p.vector) - text.baseline) / (1 - text.baseline))
	}
	return m
}

// coverage returns the share of terms that a passage has, each weighted by its IDF.
func (x *Index) coverage(terms []string, id int32) float32 {
	var all, covered float32
	for _, term := range terms {
		idf := x.idf(term)
		all += idf
		if x.has(term, id) {
			covered += idf
		}
	}
	if covered == 0 {
		return 0
	}
	return covered / all
}

// isRelevant reports whether a passage is a source that is close to a text of the query, or fits one well.
func (x *Index) isRelevant(q query, id int32) bool {
	return slices.ContainsFunc(q, func(text queryText) bool {
		m := x.match(&text, id)
		isClose := m.closeness >= minCloseness || !m.hasVectors && m.coverage >= minCoverage
		return m.isSource && isClose || m.fit() >= goodFit
	})
}

// bestFit returns the first of the hits that fit a text best, and that fit. What is no source counts for less.
func (x *Index) bestFit(text *queryText, hits ranking) (best hit, bestFit float32) {
	best = hits[0]
	for _, h := range hits {
		m := x.match(text, h.id)
		fit := m.fit()
		if !m.isSource {
			fit *= weakWeight
		}
		if fit > bestFit {
			best, bestFit = h, fit
		}
	}
	return best, bestFit
}

// recentFit returns how well a text fits the current topic: the best of the newest passages.
func (x *Index) recentFit(text *queryText) (best float32) {
	for id := max(len(x.passages)-recentPassages, 0); id < len(x.passages); id++ {
		best = max(best, x.match(text, int32(id)).fit())
	}
	return best
}

// rareMentions returns the passages that have a name or figure exactly, the newest first. It returns none if there are
// many, or if v shows one.
func (x *Index) rareMentions(v *window.View, fact string) (mentions ranking) {
	terms := x.parse(fact).terms
	if len(terms) == 0 {
		return nil
	}
	for _, posted := range x.postings[terms[0]] {
		p := &x.passages[posted.id]
		if !strings.Contains(p.text(), fact) || v.IsUndone(p.seq) {
			continue
		}
		if p.shownIn(v) || len(mentions) == maxFactMentions {
			return nil
		}
		mentions.add(hit{id: posted.id})
	}
	return mentions
}
