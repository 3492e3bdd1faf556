// Package recall finds passages that the model cannot see, to be quoted back to it: unasked, for a request that needs
// them, or when it calls the recall tool. Passages come from [Sources]. [Index] is the source for the conversation's
// own log, and explains how its passages are chosen. [Project] is the source for other conversations.
//
// The package does no I/O, so the server and the browser get the same results.
package recall

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Source is somewhere that passages come from. Both methods return passages in the order in which they were said, which
// window.Quote renders in at most budget tokens. They leave out what v shows, and what the user has taken back.
type Source interface {
	// Needed returns the passages that a request seems to need, which is often none. v is the view before the request.
	Needed(v *window.View, request string, budget int) []chat.Passage
	// Search returns the best matches for a query that the model has written.
	Search(v *window.View, query string, budget int) []chat.Passage
}

// Sources are the sources of one conversation, in the order in which their passages are quoted. They share one budget:
// each may use an equal part of what those before it have left.
type Sources []Source

// Unasked returns the passages that the newest message needs, if it is a request. Nothing is recalled unasked within a
// tool loop, where the quotation would follow a result and be taken for part of it.
func (sources Sources) Unasked(v *window.View) []chat.Passage {
	last := chat.LastMessage(v.Path)
	if last == nil || !last.IsRequest() || v.Reading.InParts() { // the notes cover all
		return nil
	}
	if v.Request().IsSelected() {
		return sources.ForRequest(v, v.Question()) // the document in it is to be searched
	}
	before := *v // without the request, which would be its own best match
	before.Path = v.Path[:slices.IndexFunc(v.Path, func(e chat.Entry) bool { return e.Seq == last.Seq })]
	return sources.ForRequest(&before, last.Message.Text)
}

// ForRequest returns the passages that a new request needs, within the policy's budget. v is the view before it.
func (sources Sources) ForRequest(v *window.View, request string) []chat.Passage {
	if v.Policy.Recall == 0 {
		return nil
	}
	budget := v.RecallBudget()
	if v.Documents() != nil {
		budget = max(budget, v.DocumentBudget())
	}
	return sources.gather(v, budget, func(s Source, budget int) []chat.Passage {
		return s.Needed(v, request, budget)
	})
}

// gather asks each source for passages, with its part of the budget.
func (sources Sources) gather(v *window.View, budget int, ask func(Source, int) []chat.Passage) (all []chat.Passage) {
	for i, source := range sources {
		left := budget
		if all != nil {
			left -= v.Count(window.Quote(all))
		}
		all = append(all, ask(source, left/(len(sources)-i))...)
	}
	return all
}

// Unasked is [Sources.Unasked] with x as the only source.
func (x *Index) Unasked(v *window.View) []chat.Passage { return Sources{x}.Unasked(v) }

// ForRequest is [Sources.ForRequest] with x as the only source.
func (x *Index) ForRequest(v *window.View, request string) []chat.Passage {
	return Sources{x}.ForRequest(v, request)
}

// Answer is [Sources.Answer] with x as the only source.
func (x *Index) Answer(v *window.View, arguments string) (string, error) {
	return Sources{x}.Answer(v, arguments)
}
