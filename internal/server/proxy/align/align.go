// Package align finds a resent history in a stored one, as a diff does, and sorts each difference.
//
//   - Passing text is a rider on the newest message, a note that moves, or a line that keeps changing. It is kept out
//     of the log, and the prompt ends with it.
//   - A known agent's stub in place of an old result changes nothing: the log has the result. For a user who has said
//     that their client only lacks room, so does any stub, and so do old turns that are missing from the front.
//   - Any other difference is an edit, and the model gets the request as it is. If stored replies still follow the
//     edit, it is a revision of the branch. Otherwise the rest of the request goes on a new branch.
//
// When in doubt, it is an edit: a wrong guess that way costs time, and the other way it costs the truth.
// The package does no I/O.
package align

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// Alignment is a request beside one branch.
type Alignment struct {
	Branch
	walker
	run run

	rest  []int // the indexes of the request's messages after the run, but for those that pass
	pairs []int // for each of them, the same stored message, counted from the end of the run, or -1
	hunks []hunk

	system     string // the request's, without the lines that pass
	systemRest string // those lines
	sameSystem bool
	evidence   int
	learned    bool // the request showed a new kind of passing text
}

// Align lays a request beside a branch, which may be empty.
func Align(request Request, branch Branch) *Alignment {
	a := align(request, branch, false)
	if a.Hides() && !a.provesHidden() {
		return align(request, branch, true)
	}
	return a
}

func align(request Request, branch Branch, literal bool) *Alignment {
	a := &Alignment{Branch: branch, walker: walker{stored: branch.messages(), literal: literal}}
	a.lacksRoom = branch.KeepsDropped
	known := a.alignSystem(request.System, habitsOf(branch.Path))
	a.alignMessages(request, known)
	if learned := a.learn(); learned.encode() != known.encode() {
		strays := a.strays()
		a.alignMessages(request, learned)
		a.learned = a.strays() <= strays && learned.passing() != known.passing()
	}
	if len(a.Passing()) > 2*MaxPassing {
		a.alignMessages(request, habits{SystemLines: known.SystemLines})
	}
	a.habits.Front = a.front()
	a.evidence = a.weigh()
	return a
}

// passing describes the habits that take text out of messages.
func (h habits) passing() string {
	return habits{Notes: h.Notes, Riders: h.Riders, Lines: h.Lines}.encode()
}

// alignSystem compares the system prompts, and returns known with what that shows.
func (a *Alignment) alignSystem(system string, known habits) habits {
	a.system, a.systemRest = cutLines(system, known.SystemLines)
	last := chat.LastSetup(a.Path)
	if last == nil {
		return known
	}
	was := last.Setup.System
	if a.system != was {
		was, _ = cutLines(was, known.SystemLines)
		known.SystemLines = known.changingLines(known.SystemLines, was, a.system, a.stored)
		was, _ = cutLines(was, known.SystemLines)
		a.system, a.systemRest = cutLines(system, known.SystemLines)
	}
	a.sameSystem = a.system == was
	first := a.Path[0].Setup
	a.sameAgent = resembles(a.system, was) || first != nil && resembles(system, first.System)
	return known
}

func (a *Alignment) alignMessages(request Request, known habits) {
	a.sieve = newSieve(request, known)
	a.run = a.follow()
	a.rest = nil
	var old, now []Digest
	for j := a.run.j; j < len(a.Messages); j++ {
		sifted := a.sift(j)
		if sifted.passing != nil {
			a.run.passing = append(a.run.passing, j)
		}
		if !sifted.passes {
			a.rest = append(a.rest, j)
			now = append(now, sifted.Digest)
		}
	}
	for i := a.run.i; i < len(a.stored); i++ {
		old = append(old, a.stored[i].Digest)
	}
	a.pairs, a.hunks = diff(old, now)
}

// strays counts the request's messages that stand among stored ones and are not stored.
func (a *Alignment) strays() (count int) {
	for _, d := range a.hunks {
		count += d.newEnd - d.newStart
	}
	return count
}

// System returns the request's system prompt without passing text.
func (a *Alignment) System() string { return a.system }

// Passing returns what the client has added for this request alone.
func (a *Alignment) Passing() string {
	texts := []string{a.systemRest}
	for _, j := range a.run.passing {
		texts = append(texts, a.sift(j).passing...)
	}
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// Cleared returns the numbers of the stored results that the request has stubs for.
func (a *Alignment) Cleared() (seqs []int) {
	for _, r := range a.run.replaced {
		if !r.partial {
			seqs = append(seqs, a.stored[r.stored].seq)
		}
	}
	return seqs
}
