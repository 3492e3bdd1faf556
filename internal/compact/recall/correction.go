package recall

import (
	"cmp"
	"slices"
)

// correction returns the later passage in which the user may have corrected the passage id: their last statement on the
// same subject, or else a short remark just after it. It looks for no cue words, so it works in any language. A false
// correction costs only its tokens.
func (x *Index) correction(id int32) (later int32, found bool) {
	if later, found := x.lastMention(id); found {
		return later, true
	}
	return x.remarkOn(id)
}

// isUserStatement reports whether a passage is the user's, and more than a question.
func (p *passage) isUserStatement() bool { return p.message.IsRequest() && !p.isQuestion }

// lastMention returns the user's newest later statement that has the rarest of a passage's terms, and most of them all.
func (x *Index) lastMention(id int32) (later int32, found bool) {
	terms := x.distinctTerms(x.passages[id].text())
	// Terms that never come again are ignored, since the corrected value is among them.
	terms = slices.DeleteFunc(terms, func(term string) bool { return x.lastWith(term) == id })
	if len(terms) == 0 {
		return 0, false
	}
	rarest := slices.MaxFunc(terms, func(a, b string) int { return cmp.Compare(x.idf(a), x.idf(b)) })
	mentions := x.postings[rarest]
	for _, mention := range slices.Backward(mentions[max(len(mentions)-maxMentions, 0):]) {
		p := &x.passages[mention.id]
		if p.seq <= x.passages[id].seq {
			break
		}
		if p.isUserStatement() && x.coverage(terms, mention.id) > correctionCoverage {
			return mention.id, true
		}
	}
	return 0, false
}

func (x *Index) lastWith(term string) int32 {
	list := x.postings[term]
	return list[len(list)-1].id
}

// remarkOn returns the user's next message after the request that has the passage id, if it is near and short.
func (x *Index) remarkOn(id int32) (later int32, found bool) {
	said := &x.passages[id]
	if !said.message.IsRequest() {
		return 0, false
	}
	for later := id + 1; later <= id+maxRemarkDistance && int(later) < len(x.passages); later++ {
		p := &x.passages[later]
		if p.opens {
			break
		}
		if p.seq != said.seq && p.message.IsRequest() {
			return later, p.isUserStatement() && 0 < p.length && p.length <= maxRemarkTerms
		}
	}
	return 0, false
}
