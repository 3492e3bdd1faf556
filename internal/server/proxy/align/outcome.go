package align

import (
	"cmp"
	"encoding/json"
	"slices"

	"precis/internal/chat"
)

// Outcome says what to store so that a branch holds a request.
//
// An edit is made in place if the request is surely from the branch's client, a stored reply follows the edit, and it
// adds no message. At the first other edit the branch forks, and the request's messages from there on are fresh.
type Outcome struct {
	// Kept is the part of the branch that the request goes on from, with the edits in place applied. It ends with the
	// masks, compactions and the like that follow its last message.
	Kept []chat.Entry
	Last int // the number of that message, or 0
	// Fresh are the messages to append to it.
	Fresh []Fresh
	// TakesBack says that the branch has words which the request no longer has.
	TakesBack bool
	// DropsReasoning says that the next reply will most likely come back without its reasoning, and so lose it.
	DropsReasoning bool
	// Patterns is to be stored with the fresh messages. It is nil if Kept has the same.
	Patterns json.RawMessage
}

// Fresh is a message to append to the log.
type Fresh struct {
	chat.Message
	Index  int // in the request
	Copies int // the number of the same message beyond the fork, or 0
}

// Outcome works out what to store.
func (a *Alignment) Outcome() Outcome {
	a.patterns.ReturnsReasoning = a.patterns.ReturnsReasoning || a.returnsReasoning()
	edits := a.inPlaceEdits()
	changed := a.changes(edits)
	forks := edits.end.stored < len(a.stored)
	o := Outcome{
		Fresh:          a.fresh(edits.end.sent),
		TakesBack:      forks || changed.takeBack(a.Branch.Path),
		DropsReasoning: !a.patterns.ReturnsReasoning && !a.Branch.KeepsDropped,
	}
	if edits.end.stored > 0 {
		o.Last = a.stored[edits.end.stored-1].seq
	}
	o.Kept = changed.apply(a.pathUpTo(o.Last, forks))
	if now := a.patterns.encode(); now != patternsAt(o.Kept).encode() {
		o.Patterns = json.RawMessage(now)
	}
	return o
}

// inPlaceEdits is the part of the diff that needs no fork.
type inPlaceEdits struct {
	kept    []pair // stored messages, each with the request's version of it
	deleted []int
	end     pair // the first messages after that part
}

func (a *Alignment) inPlaceEdits() inPlaceEdits {
	edits := inPlaceEdits{end: a.sharedEnd()}
	sameClient := len(a.hunks) > 0 && a.SameClient()
	for _, h := range a.hunks {
		if !sameClient || h.end.sent > a.inRest.lastReply {
			edits.end = h.start
			break
		}
		replaced, deleted := a.pairUp(h)
		if len(replaced) < len(h.added) {
			edits.end = h.start
			break
		}
		edits.kept = append(edits.kept, replaced...)
		edits.deleted = append(edits.deleted, deleted...)
	}
	for _, p := range a.equal {
		if p.stored < edits.end.stored {
			edits.kept = append(edits.kept, p)
		}
	}
	return edits
}

// pairUp gives each stored message of a hunk, in order, the next added one that can replace it, or else deletes it.
// Where the hunk is uneven, an observation is replaced only by the result of the same call: the user's own words must
// not be taken for a result that happens to stand there.
func (a *Alignment) pairUp(h hunk) (replaced []pair, deleted []int) {
	oneForOne := h.end.stored-h.start.stored == len(h.added)
	replaces := func(was *chat.Message, j int) bool {
		if was.Role != a.request.Messages[j].Role {
			return false
		}
		return oneForOne || !was.IsObservation() || was.Role == chat.Tool && was.CallID == a.request.Read(j).CallID
	}
	for i := h.start.stored; i < h.end.stored; i++ {
		if next := len(replaced); next < len(h.added) && replaces(a.stored[i].message, h.added[next]) {
			replaced = append(replaced, pair{i, h.added[next]})
		} else {
			deleted = append(deleted, i)
		}
	}
	return replaced, deleted
}

// pathUpTo returns the branch up to the message numbered last, with the other entries before the next message. At a
// fork from a branch that may be another client's, it leaves those for a chat.Graft to sort.
func (a *Alignment) pathUpTo(last int, forks bool) []chat.Entry {
	path := a.Branch.Path
	ownEntries := !forks || last == 0 || a.SameClient()
	for i := len(path) - 1; i >= 0 && path[i].Seq > last; i-- {
		if path[i].Kind == chat.KindMessage || !ownEntries {
			path = path[:i:i]
		}
	}
	return path
}

// fresh returns the request's messages from an index on, without ephemeral text. A message that differs from a stored
// one only by a reminder counts as a copy of it, and so keeps its masks and pins.
func (a *Alignment) fresh(from int) []Fresh {
	copies := map[int]int{} // by index in the request
	for _, h := range a.hunks {
		if h.start.sent < from {
			continue
		}
		for i, j := range a.successors(h) {
			if j < 0 {
				continue
			}
			was, now := a.stored[i].message.Text, a.filter.message(j).Text
			if remindersIn(was, now) != nil || remindersIn(now, was) != nil {
				copies[j] = a.stored[i].seq
			}
		}
	}
	first, _ := slices.BinarySearch(a.rest, from)
	fresh := make([]Fresh, 0, len(a.rest)-first)
	for _, j := range a.rest[first:] {
		if i, found := a.storedAs(j); found {
			was := &a.stored[i]
			fresh = append(fresh, Fresh{Message: *cmp.Or(a.revised(pair{i, j}), was.message), Index: j, Copies: was.seq})
		} else {
			fresh = append(fresh, Fresh{Message: a.filter.message(j), Index: j, Copies: copies[j]})
		}
	}
	return fresh
}
