package recall

import "slices"

const (
	mostCorrections = 500 // the newest, that are tried against a passage
	leastShared     = 0.3 // of a passage's terms, by rarity, that its correction repeats
	remarkTerms     = 5   // "Sorry, make that ten" has too few to say what it corrects
	remarkDistance  = 4   // passages between a request and such a remark: one short reply
)

// correction returns the newest later passage in which the user corrects what the passage id says.
func (x *Index) correction(id int32) (later int32, found bool) {
	own := distinctTerms(x.passages[id].text())
	newest := x.corrections[max(len(x.corrections)-mostCorrections, 0):]
	for _, later := range slices.Backward(newest) {
		if x.passages[later].seq <= x.passages[id].seq {
			break
		}
		if x.sharesTopic(later, own) || x.remarksOn(later, id) {
			return later, true
		}
	}
	return 0, false
}

// sharesTopic reports whether a passage has the rarest of some terms, and a good part of the rest.
// Terms that only one passage has could not be shared, and are left out.
func (x *Index) sharesTopic(id int32, terms []string) bool {
	var all, shared, rarest, rarestShared float32
	for _, term := range terms {
		if len(x.postings[term]) < 2 {
			continue
		}
		rarity := x.rarity(term)
		all += rarity
		rarest = max(rarest, rarity)
		if _, has := slices.BinarySearch(x.postings[term], id); has {
			shared += rarity
			rarestShared = max(rarestShared, rarity)
		}
	}
	return shared > leastShared*all && rarestShared == rarest
}

// remarksOn reports whether later is a short remark in the user's next message after the request id.
func (x *Index) remarksOn(later, id int32) bool {
	if !x.passages[id].message.IsRequest() || later-id > remarkDistance {
		return false
	}
	if len(distinctTerms(x.passages[later].text())) > remarkTerms {
		return false
	}
	return !slices.ContainsFunc(x.passages[id+1:later], func(p passage) bool { return p.message.IsRequest() })
}
