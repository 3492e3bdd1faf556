package align

import (
	"iter"
	"slices"
	"strings"

	"precis/internal/chat"
)

// learn returns the patterns, updated by what the hunks show. A stored message in a hunk has either changed in place,
// which may show a reminder or a changing line, or it has gone, and may be a note that has moved.
func (a *Alignment) learn() patterns {
	p := a.patterns
	for _, h := range a.hunks[max(len(a.hunks)-maxExamined, 0):] {
		for i, j := range a.successors(h) {
			if j < 0 || !a.learnFromChange(&p, i, j) {
				a.learnNote(&p, i, h.end.sent)
			}
		}
	}
	p.Notes = forget(p.Notes, a.accumulates)
	return p
}

// successors yields the index of each stored message of a hunk, except replies, with that of the added message which
// stands in its place, or -1. That has the same role and call, and if possible a part of its text.
func (a *Alignment) successors(h hunk) iter.Seq2[int, int] {
	added := h.added[max(len(h.added)-maxExamined, 0):]
	return func(yield func(i, j int) bool) {
		for i := max(h.start.stored, h.end.stored-maxExamined); i < h.end.stored; i++ {
			was := a.stored[i].message
			if was.Role == chat.Assistant {
				continue
			}
			successor := -1
			for _, j := range added {
				if a.request.Messages[j].Role != was.Role {
					continue
				}
				now := a.filter.message(j)
				if now.CallID == was.CallID && (successor < 0 || strings.Contains(was.Text, strings.TrimSpace(now.Text))) {
					successor = j
				}
			}
			if !yield(i, successor) {
				return
			}
		}
	}
}

// learnFromChange compares the stored message at index i with the request's at j, and reports whether they are two
// versions of one message.
func (a *Alignment) learnFromChange(p *patterns, i, j int) bool {
	was, now := a.stored[i].message, a.filter.message(j)
	isLaterOfRole := func(e pair) bool { return e.stored > i && a.stored[e.stored].Role == was.Role }
	if gone := remindersIn(was.Text, now.Text); gone != nil && !slices.ContainsFunc(a.equal, isLaterOfRole) {
		for _, r := range gone {
			p.Reminders = remember(p.Reminders, r, r.same)
		}
		return true
	}
	if lasting := remindersIn(now.Text, was.Text); lasting != nil { // it was filtered out, but the client still sends it
		p.Reminders = forget(p.Reminders, func(r reminder) bool { return slices.ContainsFunc(lasting, r.same) })
		return true
	}
	_, common := compareLines(now.Text, was.Text)
	if a.filter.mayHaveChangingLines(j) && (now.Role == chat.System || common != nil) {
		p.Lines = p.learnLines(p.Lines, was.Text, now.Text, a.stored)
	}
	return common != nil || opening(was.Text) == opening(now.Text)
}

// learnNote looks for the stored message at index i among the request's new ones from an index on. A message that was
// all that stood between two replies is no note.
func (a *Alignment) learnNote(p *patterns, i, from int) {
	was := a.stored[i].message
	hadNeighbour := i > 0 && !a.stored[i-1].isReply() || i+1 < len(a.stored) && !a.stored[i+1].isReply()
	if was.Role == chat.Tool || !hadNeighbour {
		return
	}
	candidates := []movingNote{{Role: was.Role, Opens: opening(was.Text)}}
	if was.Role == chat.System { // only the program speaks in that role, so the note may read differently each time
		candidates = append(candidates, movingNote{Role: chat.System})
	}
	for _, note := range candidates {
		trial := newFilter(a.request, patterns{Notes: []movingNote{note}})
		for _, j := range a.rest {
			if _, stored := a.storedAs(j); j >= from && !stored && trial.noteAt(j) != nil {
				note.Most++
			}
		}
		if note.Most > 0 && note.matches(was) {
			p.Notes = remember(p.Notes, note, func(n movingNote) bool { return n.Role == note.Role && n.Opens == note.Opens })
			return
		}
	}
}

// accumulates reports whether the request has more notes of a pattern than its client adds at a time.
func (a *Alignment) accumulates(note movingNote) bool {
	count := 0
	for _, j := range a.withEphemeral {
		if matched := a.filter.at(j).note; matched != nil && *matched == note {
			count++
		}
	}
	return count > note.Most
}

// frontBeforeGap returns how many messages the request keeps before turns that it has dropped near its start, or 0.
// This time that is an edit. If the next request drops turns at the same place, its client is making room.
func (a *Alignment) frontBeforeGap() int {
	if a.prefix.hasGap() {
		return a.patterns.Front
	}
	front := a.prefix.end.stored
	if len(a.hunks) == 0 || front > maxFront || len(a.rest) < minBack {
		return 0
	}
	if h := a.hunks[0]; h.start.stored == front && h.end.stored > front+1 && len(h.added) == 0 {
		return front
	}
	return 0
}
