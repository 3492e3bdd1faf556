package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
)

// What is recalled unasked: how many passages, the least score, and the least share of the best one's score.
const (
	mostUnasked   = 3
	leastScore    = 0.3
	leastRelative = 0.6
)

// ForRequest returns the passages out of view that a new request touches on, within the policy's budget.
// The view is the one before the request.
func (x *Index) ForRequest(v *window.View, request string) []chat.Passage {
	if v.RecallRoom() == 0 || v.Whole() {
		return nil
	}
	x.Update(v.Path)
	found := x.search(request, func(*passage) bool { return true })
	if len(found) > 0 && x.passages[found[0].id].message.Text == request {
		return nil // a program's stock phrase, or a question that was recalled for before
	}
	return x.quote(v, x.Meaning.merge(x, request, good(found)), mostUnasked, v.RecallRoom())
}

// ForFact returns the passage out of view that best explains a rare name or figure, or nil.
func (x *Index) ForFact(v *window.View, fact string) []chat.Passage {
	const rare = 2
	x.Update(v.Path)
	found := x.search(fact, func(p *passage) bool { return strings.Contains(p.text(), fact) && !v.Shows(p.seq, p.start, p.end) })
	if len(found) > rare {
		return nil
	}
	return x.quote(v, found, 1, v.RecallRoom())
}

func good(found top) top {
	return slices.DeleteFunc(slices.Clone(found), func(h hit) bool { return h.score < max(leastScore, leastRelative*found[0].score) })
}

// quote returns those of the first hits that v does not show, as far as the budget goes, in the order they were said.
// A correction comes with what it corrects; if it was found itself, it comes in its place.
func (x *Index) quote(v *window.View, found top, most, budget int) (passages []chat.Passage) {
	var shown string
	add := func(more ...chat.Passage) {
		more = slices.DeleteFunc(more, func(p chat.Passage) bool {
			return slices.ContainsFunc(passages, func(other chat.Passage) bool { return other.Text == p.Text })
		})
		if all := slices.Concat(passages, more); v.Count(window.Quote(all)) <= budget {
			passages = all
		}
	}
	for _, h := range found[:min(len(found), most)] {
		p := &x.passages[h.id]
		if v.Shows(p.seq, p.start, p.end) {
			continue
		}
		if shown == "" {
			shown = v.Notes()
		}
		quoted, later := p.quote(), x.correction(h.id)
		switch {
		case later >= 0 && slices.ContainsFunc(found, func(other hit) bool { return other.id == later }):
			add(x.passages[later].quote())
		case later >= 0:
			quoted.Corrected = x.passages[later].seq
			add(quoted, x.passages[later].quote())
		case !strings.Contains(shown, strings.Join(strings.Fields(quoted.Text), " ")):
			add(quoted)
		}
	}
	slices.SortStableFunc(passages, func(a, b chat.Passage) int { return a.Seq - b.Seq })
	return passages
}
