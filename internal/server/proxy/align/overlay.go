package align

import (
	"slices"

	"precis/internal/chat"
)

// overlay is the request laid over the stored messages, as far as that needs no new branch.
type overlay struct {
	pairs   []pair
	deleted []int // stored indexes
	stored  int   // how many stored messages it reaches over
	rest    int   // and how many of the request's after the run
}

// overlay takes each difference for a revision, until one has no stored reply after it, or adds a message.
func (a *Alignment) overlay() overlay {
	over := overlay{pairs: slices.Clip(a.run.same), stored: a.run.i}
	lastReply := -1 // its place in rest
	if len(a.hunks) > 0 && a.Proven() {
		lastReply = a.lastPairedReply()
	}
	for _, d := range a.hunks {
		a.pairUpTo(&over, d.newStart)
		if d.newEnd > lastReply || !a.revise(&over, d) {
			return over
		}
	}
	a.pairUpTo(&over, len(a.rest))
	return over
}

func (a *Alignment) lastPairedReply() int {
	for place, paired := range slices.Backward(a.pairs) {
		if paired >= 0 && a.stored[a.run.i+paired].isReply() {
			return place
		}
	}
	return -1
}

// pairUpTo extends an overlay by the equal messages that follow it, at most to a place in rest.
func (a *Alignment) pairUpTo(over *overlay, end int) {
	for ; over.rest < end && a.pairs[over.rest] >= 0; over.rest++ {
		over.pairs = append(over.pairs, pair{over.stored, a.rest[over.rest]})
		over.stored++
	}
}

// revise extends an overlay by a hunk, and reports whether each new message has a stored one whose place it can take.
func (a *Alignment) revise(over *overlay, d hunk) bool {
	oneForOne := d.oldEnd-d.oldStart == d.newEnd-d.newStart
	var pairs []pair
	var deleted []int
	place := d.newStart
	for i := a.run.i + d.oldStart; i < a.run.i+d.oldEnd; i++ {
		if place < d.newEnd && a.mayReplace(&a.stored[i], a.rest[place], oneForOne) {
			pairs = append(pairs, pair{i, a.rest[place]})
			place++
		} else {
			deleted = append(deleted, i)
		}
	}
	if place < d.newEnd {
		return false
	}
	over.pairs = append(over.pairs, pairs...)
	over.deleted = append(over.deleted, deleted...)
	over.stored, over.rest = a.run.i+d.oldEnd, d.newEnd
	return true
}

// mayReplace reports whether the request's message at index j can be a new version of a stored one. Where messages have
// also gone, a person's words must not be taken for the result that happens to stand there.
func (a *Alignment) mayReplace(was *stored, j int, oneForOne bool) bool {
	if was.Role != a.Messages[j].Role {
		return false
	}
	return oneForOne || !was.message.IsObservation() || was.Role == chat.Tool && was.message.CallID == a.Read(j).CallID
}
