// Package recall finds passages of a conversation that have left the view. It does no I/O,
// so the server and the browser come to the same results.
package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ledger"
	"precis/internal/compact/window"
)

const (
	mostUnasked = 3 // passages
	mostFacts   = 8 // of one request, that are looked up
	rareFact    = 2 // passages; no one passage explains a fact that more of them have
)

// Unasked returns the passages out of view that the newest message needs, if it is a request. Amid a tool loop they
// would follow a result, and pass for part of it.
func (x *Index) Unasked(v *window.View) []chat.Passage {
	last := chat.LastMessage(v.Path)
	if last == nil || !last.IsRequest() {
		return nil
	}
	earlier := *v // without the request, which would be its own best match
	earlier.Path = v.Path[:slices.IndexFunc(v.Path, func(e chat.Entry) bool { return e.Seq == last.Seq })]
	return x.ForRequest(&earlier, last.Message.Text)
}

// ForRequest returns the passages out of view that a new request needs, within the policy's budget.
// The view is the one before the request.
func (x *Index) ForRequest(v *window.View, request string) []chat.Passage {
	if v.Policy.Recall == 0 || v.Whole() {
		return nil
	}
	x.Update(v.Path)
	q := x.queryFor(v, request)
	if len(q.terms()) == 0 {
		return nil
	}
	hits := x.search(q, holdsIn(v))
	needed, most := x.needed(v, q, hits, x.formOf(request))
	if len(needed) == 0 {
		return x.forFactsIn(v, request)
	}
	return x.quote(v, needed, most, v.RecallBudget())
}

// forFactsIn returns the passage that explains the first of a request's rare names and figures, if the view does not.
func (x *Index) forFactsIn(v *window.View, request string) []chat.Passage {
	looked := 0
	for fact := range ledger.Facts(chat.Ends(request, maxQuery)) {
		looked++
		if looked > mostFacts {
			break
		}
		if passages := x.forFact(v, fact); passages != nil {
			return passages
		}
	}
	return nil
}

// forFact returns the passage out of view that best explains a rare name or figure, unless one in view does.
func (x *Index) forFact(v *window.View, fact string) []chat.Passage {
	asked := x.part(fact)
	if len(asked.terms) == 0 {
		return nil
	}
	var found top
	for _, posted := range x.postings[asked.terms[0]] {
		p := &x.passages[posted.id]
		switch {
		case !strings.Contains(p.text(), fact), v.IsUndone(p.seq):
		case !p.shownIn(v):
			found.add(hit{id: posted.id})
		default:
			return nil
		}
		if len(found) > rareFact {
			return nil
		}
	}
	return x.quote(v, found, 1, v.RecallBudget())
}
