package align

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

const (
	// maxExamined bounds the differences that are searched for a habit: the newest hunks, and each one's messages.
	maxExamined = 8
	// A client may keep so many messages in front of what it drops, and must keep so many after it.
	longestFront = 12
	shortestBack = 8
)

// learn returns the habits that the differences between the branch and the request show. A message that a reply
// still follows was not just written again, so what it has lost was passing.
func (a *Alignment) learn() habits {
	h := a.habits
	for _, d := range a.hunks[max(len(a.hunks)-maxExamined, 0):] {
		for i := max(d.oldStart, d.oldEnd-maxExamined); i < d.oldEnd; i++ {
			was := &a.stored[a.run.i+i]
			if was.isReply() {
				continue
			}
			if place := a.successor(was, d); place < 0 || !a.learnChange(&h, a.run.i+i, a.rest[place]) {
				a.learnNote(&h, was, d)
			}
		}
	}
	h.Notes = forget(h.Notes, a.lasts)
	return h
}

// successor returns the place in rest of the message that stands where was did, or -1.
func (a *Alignment) successor(was *stored, d hunk) int {
	found := -1
	for place := max(d.newStart, d.newEnd-maxExamined); place < d.newEnd; place++ {
		if a.Messages[a.rest[place]].Role != was.Role {
			continue
		}
		now := a.said(a.rest[place])
		related := strings.Contains(was.message.Text, strings.TrimSpace(now.Text))
		if now.CallID == was.message.CallID && (found < 0 || related) {
			found = place
		}
	}
	return found
}

// learnChange compares the stored message at index i with the request's at j, and reports whether it is one message.
func (a *Alignment) learnChange(h *habits, i, j int) bool {
	was, now := a.stored[i].message, a.said(j)
	if riders := ridersOf(was.Text, now.Text); riders != nil && a.wasNewest(i) {
		for _, r := range riders {
			h.Riders = remember(h.Riders, r, r.same)
		}
		return true
	}
	if lasting := ridersOf(now.Text, was.Text); lasting != nil {
		h.Riders = forget(h.Riders, func(r rider) bool { return slices.ContainsFunc(lasting, r.same) })
		return true
	}
	_, common := compareLines(now.Text, was.Text)
	if a.mayHaveChangingLines(j) && (now.Role == chat.System || common != nil) {
		h.Lines = h.changingLines(h.Lines, was.Text, now.Text, a.stored)
	}
	return common != nil || opening(was.Text) == opening(now.Text)
}

// wasNewest reports whether the request has no later stored message of the same role as the one at index i.
func (a *Alignment) wasNewest(i int) bool {
	return !slices.ContainsFunc(a.pairs, func(paired int) bool {
		return paired >= 0 && a.run.i+paired > i && a.stored[a.run.i+paired].Role == a.stored[i].Role
	})
}

// learnNote looks further on for a message that has left the hunk d.
func (a *Alignment) learnNote(h *habits, was *stored, d hunk) {
	if was.Role == chat.Tool || !a.hadCompany(was) {
		return
	}
	kinds := []note{{Role: was.Role, Opens: opening(was.message.Text)}}
	if was.Role == chat.System { // nobody speaks in that role but the program, whatever it says
		kinds = append(kinds, note{Role: chat.System})
	}
	for _, kind := range kinds {
		if kind.Most = a.countNew(kind, d.newEnd); kind.Most > 0 && kind.fits(was.message) {
			h.Notes = remember(h.Notes, kind, func(n note) bool { return n.Role == kind.Role && n.Opens == kind.Opens })
			return
		}
	}
}

// hadCompany reports whether a stored message was not all that stood between two replies.
func (a *Alignment) hadCompany(s *stored) bool {
	i, _ := slices.BinarySearchFunc(a.stored, s.seq, func(s stored, seq int) int { return s.seq - seq })
	return i > 0 && !a.stored[i-1].isReply() || i+1 < len(a.stored) && !a.stored[i+1].isReply()
}

// countNew returns how many messages of rest, from a place on, are not stored and would be notes of a kind.
func (a *Alignment) countNew(kind note, from int) (count int) {
	trial := newSieve(a.Request, habits{Notes: []note{kind}})
	for place := from; place < len(a.rest); place++ {
		if a.pairs[place] < 0 && trial.noteAt(a.rest[place]) >= 0 {
			count++
		}
	}
	return count
}

// lasts reports whether the request has more notes of a kind than its client adds at a time.
func (a *Alignment) lasts(kind note) bool {
	count := 0
	for _, j := range a.run.passing {
		if n := a.sift(j).note; n > 0 && a.habits.Notes[n-1] == kind {
			count++
		}
	}
	return count > kind.Most
}

// front returns how many messages the request keeps before turns that it has dropped near its start, or 0.
// If the next request does the same, its client is making room.
func (a *Alignment) front() int {
	if a.run.dropped[1] > 0 {
		return a.habits.Front
	}
	if len(a.hunks) == 0 || a.run.i > longestFront || len(a.rest) < shortestBack {
		return 0
	}
	if d := a.hunks[0]; d.oldStart == 0 && d.oldEnd > 1 && d.newEnd == 0 {
		return a.run.i
	}
	return 0
}
