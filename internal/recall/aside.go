package recall

// Much of what people ask about was said once, as an aside: a code, a name, a price. The talk around it is no help,
// and a small model that is given it all picks the wrong words out of it. These shares were chosen on half of LoCoMo
// and on the probes of precis eval.

import "slices"

const (
	// A statement is an aside if no passage this near to it has this share of its score.
	asideReach = 2
	mostAround = 0.15
	// It is surely what was asked about if it alone has one of the question's terms, or stands out so far in meaning.
	leastUnique     = 0.95
	surelyStandsOut = 0.8
	// leastRival is the share of its score that another passage needs, by itself, to be quoted with it.
	leastRival = 0.5
)

// aside returns the statement that a question asks about, and its rivals, if that is an aside. The scores are
// each passage's own, without its neighbours'.
func (x *Index) aside(q query, r ranking, scores []float32) (alone top) {
	for _, h := range r.hits {
		alone = append(alone, hit{id: h.id, score: scores[h.id]})
	}
	slices.SortFunc(alone, bestFirst)
	if len(alone) == 0 || isQuestion(x.passages[alone[0].id].text()) || !standsAlone(scores, int(alone[0].id)) {
		return nil
	}
	best := alone[0].id
	if x.match(q.own().terms, best, best).rare < leastUnique && r.nearest.standsOut < surelyStandsOut {
		return nil
	}
	return alone.near(leastRival)
}

func standsAlone(scores []float32, id int) bool {
	for other := max(id-asideReach, 0); other <= min(id+asideReach, len(scores)-1); other++ {
		if other != id && scores[other] >= mostAround*scores[id] {
			return false
		}
	}
	return true
}
