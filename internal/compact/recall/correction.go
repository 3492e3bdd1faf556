package recall

import (
	"cmp"
	"slices"
)

const (
	mostMentions   = 64  // the newest passages with a term, that are tried as a correction
	leastShared    = 0.5 // of a passage's terms, by rarity, that its correction repeats
	remarkTerms    = 5   // "Sorry, make that ten" has too few to say what it corrects
	remarkDistance = 4   // passages between a request and such a remark: one short reply
)

// correction returns the passage in which the user may have corrected what the passage id says: the last time that they
// spoke of the same thing, or else a short remark just after it. It goes by no particular words, so it holds in any
// language. One that corrects nothing only costs its tokens.
func (x *Index) correction(id int32) (later int32, found bool) {
	if later, found := x.lastMention(id); found {
		return later, true
	}
	return x.remarkOn(id)
}

// states reports whether a passage is the user's, and more than a question.
func (p *passage) states() bool { return p.message.IsRequest() && !p.asks }

// lastMention returns the newest later statement that has the rarest of a passage's terms, and a good part of the rest.
func (x *Index) lastMention(id int32) (later int32, found bool) {
	terms := x.distinctTerms(x.passages[id].text())
	// What was corrected is the one thing that need not come again.
	terms = slices.DeleteFunc(terms, func(term string) bool { return x.lastWith(term) == id })
	if len(terms) == 0 {
		return 0, false
	}
	rarest := slices.MaxFunc(terms, func(a, b string) int { return cmp.Compare(x.rarity(a), x.rarity(b)) })
	mentions := x.postings[rarest]
	for _, mention := range slices.Backward(mentions[max(len(mentions)-mostMentions, 0):]) {
		p := &x.passages[mention.id]
		if p.seq <= x.passages[id].seq {
			break
		}
		if p.states() && x.share(terms, mention.id) > leastShared {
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
	for later := id + 1; later <= id+remarkDistance && int(later) < len(x.passages); later++ {
		p := &x.passages[later]
		if p.seq != said.seq && p.message.IsRequest() {
			return later, p.states() && 0 < p.length && p.length <= remarkTerms
		}
	}
	return 0, false
}
