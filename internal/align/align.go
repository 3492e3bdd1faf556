// Package align finds a resent history in a stored one, as a diff does, and sorts each difference. A request is what
// was said, plus what its client adds for that request alone, less what the client has dropped to make room.
//
//   - Passing text is a rider on the newest message, a note that moves, or a line that keeps changing. It is kept out
//     of the log, and the prompt ends with it.
//   - A stub in place of an old result, and old turns missing from the front, change nothing: the log has them.
//   - Any other difference is an edit, and the rest of the request goes on a new branch.
//
// When in doubt, it is an edit: a wrong guess that way costs time, and the other way it costs the truth.
// The package does no I/O.
package align

import (
	"encoding/json"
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
func Align(request Request, branch Branch) *Alignment { return align(request, branch, false) }

func align(request Request, branch Branch, literal bool) *Alignment {
	a := &Alignment{Branch: branch, walker: walker{stored: branch.messages(), literal: literal}}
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
		known.SystemLines = known.changingLines(known.SystemLines, was, a.system, len(a.stored))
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

// Kept returns the start of the branch that the request goes on from: the messages that they share, and the edits that
// were made there. It also returns the number of the last of those messages, or 0.
func (a *Alignment) Kept() (path []chat.Entry, last int) {
	if a.run.i > 0 {
		last = a.stored[a.run.i-1].seq
	}
	path = a.Path
	for i := len(path) - 1; i >= 0 && path[i].Seq > last; i-- {
		if path[i].Kind == chat.KindMessage {
			path = path[:i:i]
		}
	}
	return path, last
}

// Fresh is a message that the log is to get.
type Fresh struct {
	chat.Message
	Index  int // in the request
	Copies int // the number of the same message on the branch that is left, or 0
}

// Fresh returns the messages that follow what is kept.
func (a *Alignment) Fresh() []Fresh {
	fresh := make([]Fresh, len(a.rest))
	for place, j := range a.rest {
		if paired := a.pairs[place]; paired >= 0 {
			s := &a.stored[a.run.i+paired]
			fresh[place] = Fresh{Message: *s.message, Index: j, Copies: s.seq}
		} else {
			fresh[place] = Fresh{Message: a.said(j), Index: j}
		}
	}
	for _, d := range a.hunks {
		a.pairRidden(fresh, d)
	}
	return fresh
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

// Habits returns what is to be stored with the fresh messages, or nil if the kept branch has it.
func (a *Alignment) Habits() json.RawMessage {
	kept, _ := a.Kept()
	if now := a.habits.encode(); now != habitsOf(kept).encode() {
		return json.RawMessage(now)
	}
	return nil
}
