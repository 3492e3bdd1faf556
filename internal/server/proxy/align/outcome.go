package align

import (
	"cmp"
	"encoding/json"

	"precis/internal/chat"
)

// Outcome says how a branch comes to hold a request.
type Outcome struct {
	// Kept is the start of the branch that the request goes on from, with its messages as they should now read and
	// without those that the client has deleted. It ends with the edits that were made after the last of them.
	Kept []chat.Entry
	Last int // the number of that message, or 0
	// Fresh are the messages that follow.
	Fresh []Fresh
	// TakesBack says that the branch has words which the request no longer has.
	TakesBack bool
	// DropsReasoning says that the client has never sent a reply back with its reasoning, and that this is followed.
	DropsReasoning bool
	// Habits is to be stored with the fresh messages. It is nil if Kept has it.
	Habits json.RawMessage
}

// Fresh is a message that the log is to get.
type Fresh struct {
	chat.Message
	Index  int // in the request
	Copies int // the number of the same message on the branch that is left, or 0
}

// Outcome works out what is to be stored.
func (a *Alignment) Outcome() Outcome {
	a.habits.Reasons = a.habits.Reasons || a.returnsReasoning()
	over := a.overlay()
	o := Outcome{Fresh: a.fresh(over.rest)}
	if over.stored > 0 {
		o.Last = a.stored[over.stored-1].seq
	}
	goesOn := over.stored == len(a.stored)
	changed := a.changes(over)
	o.Kept = changed.apply(a.upTo(o.Last, goesOn))
	o.TakesBack = !goesOn || changed.takeBack(a.Path)
	o.DropsReasoning = !a.habits.Reasons && !a.lacksRoom
	if now := a.habits.encode(); now != habitsOf(o.Kept).encode() {
		o.Habits = json.RawMessage(now)
	}
	return o
}

// upTo returns the branch up to the message numbered last, with the edits that follow it. If the branch has gone on
// from there and may be another client's, those are left for a graft to sort.
func (a *Alignment) upTo(last int, goesOn bool) []chat.Entry {
	path := a.Path
	ownEdits := goesOn || last == 0 || a.Proven()
	for i := len(path) - 1; i >= 0 && path[i].Seq > last; i-- {
		if path[i].Kind == chat.KindMessage || !ownEdits {
			path = path[:i:i]
		}
	}
	return path
}

// fresh returns the request's messages from a place in rest on.
func (a *Alignment) fresh(from int) []Fresh {
	fresh := make([]Fresh, len(a.rest))
	for place := from; place < len(a.rest); place++ {
		j := a.rest[place]
		if a.pairs[place] < 0 {
			fresh[place] = Fresh{Message: a.said(j), Index: j}
			continue
		}
		p := pair{a.run.i + a.pairs[place], j}
		s := &a.stored[p.stored]
		fresh[place] = Fresh{Message: *cmp.Or(a.current(p), s.message), Index: j, Copies: s.seq}
	}
	for _, d := range a.hunks {
		if d.newStart >= from {
			a.pairRidden(fresh, d)
		}
	}
	return fresh[from:]
}

// pairRidden takes the messages of a hunk that differ only by a rider for copies.
func (a *Alignment) pairRidden(fresh []Fresh, d hunk) {
	for i := max(d.oldStart, d.oldEnd-maxExamined); i < d.oldEnd; i++ {
		was := &a.stored[a.run.i+i]
		place := a.successor(was, d)
		if place < 0 || was.isReply() {
			continue
		}
		now := &fresh[place]
		if ridersOf(was.message.Text, now.Text) != nil || ridersOf(now.Text, was.message.Text) != nil {
			now.Copies = was.seq
		}
	}
}
