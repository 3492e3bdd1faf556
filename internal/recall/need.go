package recall

import "precis/internal/window"

// need is how much a request should recall.
type need int

const (
	nothing   need = iota
	aReminder      // it touches on something out of view
	anAnswer       // it asks about that
)

const (
	judged = 8 // of the best hits, by which the need is judged

	// A request asks when nearly all of it is questions. One that tells as much as it asks is ordinary talk.
	leastAsked = 0.85
	// A question is about the past if a passage has this share of its terms, or stands out so far in meaning.
	leastForAnswer = 0.2
	leastStandsOut = 0.3
	// A follow-up is, if a passage has this share of the request before it. "And you?" follows up on nothing.
	leastForFollowUp = 0.5
	// The view has the answer if a passage there has this share, and none out of view has as much.
	leastInView = 0.9
	// Anything else must share most of its terms with a passage, and one of them must be rare.
	leastForReminder = 0.8
	leastRare        = 0.7
	// An order, such as "Write to Ingrid.", has few terms, of which only one may be what it is about.
	mostInOrder   = 6
	leastForOrder = 0.3
	// A question with more terms, such as "What is the capital of Peru?", can stand by itself.
	mostInFollowUp = 1
	mostInGreeting = 5
)

// match is how well the best of some passages, with its neighbours, fits some terms.
type match struct {
	share float32 // of the terms, by rarity
	rare  float32 // the rarity of the rarest that it has, over that of a term which only one passage has
}

func (x *Index) need(v *window.View, request string, q query, found ranking) need {
	question, share := x.asked(request)
	asks := share >= leastAsked
	if asks {
		question = q.own().terms
	}
	hidden, shown := x.matches(v, question, found.hits)
	switch {
	case shown.share >= leastInView && shown.share > hidden.share:
		return nothing
	case len(q.own().terms) <= mostInGreeting && endsInCue(q.own().gist, greeting):
		return nothing
	case asks:
		return x.needOfQuestion(v, q, found, hidden)
	case reminds(hidden, shown):
		return aReminder
	}
	return x.needOfRemark(v, q.own(), found.hits)
}

// needOfQuestion judges a question that the view does not answer.
func (x *Index) needOfQuestion(v *window.View, q query, found ranking, hidden match) need {
	own := q.own()
	switch {
	case hidden.share >= leastForAnswer, x.meansHidden(v, found.nearest), hasCue(own.gist, lookingBack):
		return anAnswer
	case q.followsUp() && len(own.terms) <= mostInFollowUp && x.wasAboutThePast(v, found.hits):
		return anAnswer
	case hidden.rare >= leastRare: // it may name its subject, and put all the rest in other words
		return aReminder
	case hasCue(own.gist, owning): // a model knows of the user's own things only from the conversation
		return aReminder
	}
	return nothing
}

// needOfRemark judges a request that is no question: an order, or something told.
func (x *Index) needOfRemark(v *window.View, own part, hits top) need {
	hidden, shown := x.matches(v, own.terms, hits)
	mayBeOrder := len(own.terms) <= mostInOrder
	switch {
	case mayBeOrder && hasCue(own.gist, lookingBack):
		return anAnswer
	case mayBeOrder && hidden.share >= leastForOrder && hidden.rare >= leastRare && hidden.share > shown.share:
		return aReminder
	case reminds(hidden, shown):
		return aReminder
	}
	return nothing
}

func (x *Index) meansHidden(v *window.View, n nearest) bool {
	return n.standsOut >= leastStandsOut && !x.passages[n.id].shownIn(v)
}

// wasAboutThePast reports whether the latest turn spoke of something out of view.
func (x *Index) wasAboutThePast(v *window.View, hits top) bool {
	before := lastTurn(v)
	hidden, _ := x.matches(v, x.distinctTerms(before.request), hits)
	return before.recalled || (hidden.share >= leastForFollowUp && hidden.rare >= leastRare)
}

func reminds(hidden, shown match) bool {
	return hidden.share >= leastForReminder && hidden.rare >= leastRare && hidden.share > shown.share
}

// matches returns how well the best hits out of view fit some terms, and how well those in view do.
func (x *Index) matches(v *window.View, terms []string, hits top) (hidden, shown match) {
	for _, h := range hits[:min(len(hits), judged)] {
		best := &hidden
		if x.passages[h.id].shownIn(v) {
			best = &shown
		}
		if m := x.match(terms, h.id-1, h.id+1); m.share > best.share {
			*best = m
		}
	}
	return hidden, shown
}

// match returns how well the passages from first to last, taken together, fit some terms.
func (x *Index) match(terms []string, first, last int32) match {
	var all, had, rarest float32
	for _, term := range terms {
		rarity := x.rarity(term)
		all += rarity
		if x.has(term, first, last) {
			had += rarity
			rarest = max(rarest, rarity)
		}
	}
	if had == 0 {
		return match{}
	}
	return match{share: had / all, rare: rarest / x.rarityIn(1)}
}
