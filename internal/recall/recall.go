// Package recall finds passages of a conversation that have left the view. It does no I/O,
// so the server and the browser come to the same results.
package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
)

// What is recalled unasked. A wrong passage distracts a small model, so these err towards silence.
const (
	mostUnasked   = 3   // passages
	leastScore    = 0.3 // about a third of what the request is about
	leastRelative = 0.6 // of the best passage's score
	rareFact      = 2   // passages; no one passage explains a fact that more of them have
)

// ForRequest returns the passages out of view that a new request touches on, within the policy's budget.
// The view is the one before the request.
func (x *Index) ForRequest(v *window.View, request string) []chat.Passage {
	if v.RecallBudget() == 0 || v.Whole() {
		return nil
	}
	x.Update(v.Path)
	found := x.search(request, func(*passage) bool { return true })
	if len(found) > 0 && x.passages[found[0].id].message.Text == request {
		return nil // a program's stock phrase, or a question that was recalled for before
	}
	return x.quote(v, x.Meaning.merge(x, request, good(found)), mostUnasked, v.RecallBudget())
}

// forFact returns the passage out of view that best explains a rare name or figure, or nil.
func (x *Index) forFact(v *window.View, fact string) []chat.Passage {
	x.Update(v.Path)
	found := x.search(fact, func(p *passage) bool { return strings.Contains(p.text(), fact) && !p.shownIn(v) })
	if len(found) > rareFact {
		return nil
	}
	return x.quote(v, found, 1, v.RecallBudget())
}

func good(found top) top {
	if len(found) == 0 {
		return nil
	}
	least := max(leastScore, leastRelative*found[0].score)
	return slices.DeleteFunc(slices.Clone(found), func(h hit) bool { return h.score < least })
}

// quote returns those of the first hits that v does not show, as far as the budget goes, in the order they were said.
func (x *Index) quote(v *window.View, found top, most, budget int) (passages []chat.Passage) {
	taken := func(p chat.Passage) bool {
		return slices.ContainsFunc(passages, func(other chat.Passage) bool { return other.Text == p.Text })
	}
	for _, h := range found[:min(len(found), most)] {
		more := slices.DeleteFunc(x.quotationsFor(v, h.id, found), taken)
		all := slices.Concat(passages, more)
		if v.Count(window.Quote(all)) <= budget {
			passages = all
		}
	}
	slices.SortStableFunc(passages, func(a, b chat.Passage) int { return a.Seq - b.Seq })
	return passages
}

// quotationsFor returns what to quote for one passage that was found. A correction comes with what it corrects;
// if it was found itself, it comes in its place.
func (x *Index) quotationsFor(v *window.View, id int32, found top) []chat.Passage {
	p := &x.passages[id]
	if p.shownIn(v) {
		return nil
	}
	quoted := p.quote()
	later, corrected := x.correction(id)
	switch {
	case corrected && found.has(later):
		return []chat.Passage{x.passages[later].quote()}
	case corrected:
		quoted.Corrected = x.passages[later].seq
		return []chat.Passage{quoted, x.passages[later].quote()}
	case strings.Contains(v.Notes(), strings.Join(strings.Fields(quoted.Text), " ")):
		return nil // an earlier recall, or a pin, has left it in view
	}
	return []chat.Passage{quoted}
}
