// Package align diffs the history that a proxy client has sent against a stored branch, and decides what the log and
// the prompt get of each difference. [Alignment] explains how, and tuning.go has the numbers. The package does no I/O.
package align

import (
	"cmp"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Request is the history that a client has sent.
type Request struct {
	System   string
	Messages []Outline
	Read     func(index int) chat.Message // parses one of them, which is needed for few besides the new ones
	Named    bool                         // the client has named its conversation, and every branch is of that name
}

// Branch is a stored history.
type Branch struct {
	Conversation string // its id, or "" for a branch that has not begun
	Path         []chat.Entry
	Outlines     []Outline // of every message and revision of the log, by its index there
	KeepsDropped bool      // the user has said that the client drops turns and results only for want of room
}

// Alignment is the diff of a request against one branch. Each difference is one of three things.
//
//   - Ephemeral text is what the client adds for one request only: a reminder on the newest message, a note that moves,
//     or a line that keeps changing. It stays out of the log, and the prompt ends with it.
//   - An omission is what the client left out to make room. The log and the prompt keep the original. By default only
//     a known agent's stub for an old result is one. With [Branch.KeepsDropped], so is any stub, and so are old turns
//     that are missing near the start.
//   - Any other difference is an edit, and the model gets the request as it is.
//
// When in doubt it is an edit: that mistake costs the engine's cache, while the other would show the model something
// that its user took back.
//
// [Align] works in these steps.
//
//  1. Filter out the ephemeral text that fits the client's known patterns (filter.go).
//  2. Match the longest prefix of both histories that has no edit (prefix.go, stub.go).
//  3. Diff the rest into equal messages and hunks (diff.go).
//  4. Learn patterns from the hunks (learn.go, lines.go). If they change, repeat steps 1 to 3 once.
//  5. If there are omissions that may be another client's messages, start again and take them for edits.
//
// [Choose] then picks among the alignments with several branches, and [Alignment.Outcome] says what to store.
//
// Throughout the package, i is an index into the stored messages and j is one into the request's.
type Alignment struct {
	Branch  Branch
	request Request
	stored  []storedMessage

	system   systemDiff
	patterns patterns // as they are to be stored
	learned  bool     // new patterns explain differences that the known ones did not
	filter   *filter

	prefix        prefix
	rest          []int  // the request's messages after the prefix, except those that are all ephemeral text
	equal         []pair // the messages that both have, in order: those of the prefix, then those of the rest
	hunks         []hunk // the differences in the rest that an equal message follows
	withEphemeral []int  // the request's messages that had ephemeral text

	inPrefix, inRest overlap // counts of the two parts of equal
	score            int     // see sharedBytes
}

// storedMessage is a message of a branch as its client has it.
type storedMessage struct {
	Outline
	seq     int
	message *chat.Message
	lookups []*chat.Entry // see ClientMessage
}

// pair is the index of a stored message and of one in the request.
type pair struct{ stored, sent int }

// hunk replaces the stored messages from start up to end by those in added. The pair end is equal again.
type hunk struct {
	start, end pair
	added      []int
}

// systemDiff is the request's system prompt compared with the branch's.
type systemDiff struct {
	lasting, ephemeral string // its lines, by kind
	equal              bool   // apart from the ephemeral lines
	similar            bool   // enough to be the same agent's
}

// Align diffs a request against a branch, which may be empty.
func Align(request Request, branch Branch) *Alignment {
	a := align(request, branch, true)
	if a.HasOmissions() && !a.ownsOmissions() {
		return align(request, branch, false)
	}
	return a
}

func align(request Request, branch Branch, allowOmissions bool) *Alignment {
	a := &Alignment{Branch: branch, request: request, stored: storedMessages(branch)}
	known := patternsAt(branch.Path)
	a.system = a.diffSystem(&known)
	a.diffMessages(known, allowOmissions)
	if learned := a.learn(); learned.encode() != known.encode() {
		added := a.addedInHunks()
		a.diffMessages(learned, allowOmissions)
		a.learned = a.addedInHunks() <= added && !learned.filtersLike(known)
	}
	if len(a.Ephemeral()) > maxEphemeralInRequest {
		a.diffMessages(patterns{SystemLines: known.SystemLines}, allowOmissions)
	}
	a.patterns.Front = a.frontBeforeGap()
	a.score = a.sharedBytes()
	return a
}

func storedMessages(branch Branch) []storedMessage {
	all := make([]storedMessage, 0, len(branch.Path))
	for m := range ClientMessages(branch.Path) {
		outline := branch.Outlines[cmp.Or(m.Entry.RevisedBy, m.Entry.Seq)-1]
		if m.Message != m.Entry.Message {
			outline = OutlineOf(*m.Message)
		}
		all = append(all, storedMessage{Outline: outline, seq: m.Entry.Seq, message: m.Message, lookups: m.Lookups})
	}
	return all
}

// diffSystem compares the system prompts, and adds to known the lines that it finds to keep changing.
func (a *Alignment) diffSystem(known *patterns) (d systemDiff) {
	sent := a.request.System
	d.lasting, d.ephemeral = cutLines(sent, known.SystemLines)
	last := chat.LastSetup(a.Branch.Path)
	if last == nil {
		return d
	}
	was := last.Setup.System
	if d.lasting != was {
		was, _ = cutLines(was, known.SystemLines)
		known.SystemLines = known.learnLines(known.SystemLines, was, d.lasting, a.stored)
		was, _ = cutLines(was, known.SystemLines)
		d.lasting, d.ephemeral = cutLines(sent, known.SystemLines)
	}
	first := a.Branch.Path[0].Setup
	d.equal = d.lasting == was
	d.similar = similar(d.lasting, was) || first != nil && similar(sent, first.System)
	return d
}

// diffMessages takes steps 1 to 3 with the given patterns.
func (a *Alignment) diffMessages(known patterns, allowOmissions bool) {
	a.patterns = known
	a.filter = newFilter(a.request, known)
	matcher := prefixMatcher{
		stored:       a.stored,
		filter:       a.filter,
		knownStubs:   allowOmissions,
		keepsDropped: allowOmissions && a.Branch.KeepsDropped,
		sameAgent:    a.system.similar,
		front:        known.Front,
	}
	a.prefix = matcher.longest()

	a.rest, a.withEphemeral = nil, a.prefix.withEphemeral
	for j := a.prefix.end.sent; j < len(a.request.Messages); j++ {
		m := a.filter.at(j)
		if m.ephemeral != nil {
			a.withEphemeral = append(a.withEphemeral, j)
		}
		if !m.allEphemeral {
			a.rest = append(a.rest, j)
		}
	}

	var equal []pair
	equal, a.hunks = a.diffRest()
	a.equal = slices.Concat(a.prefix.equal, equal)
	a.inPrefix, a.inRest = overlapOf(a.stored, a.prefix.equal), overlapOf(a.stored, equal)
}

// addedInHunks counts the request's new messages that stand among stored ones.
func (a *Alignment) addedInHunks() (count int) {
	for _, h := range a.hunks {
		count += len(h.added)
	}
	return count
}

// storedAs returns the index of the stored message that equals the request's at j, if there is one.
func (a *Alignment) storedAs(j int) (i int, found bool) {
	at, found := slices.BinarySearchFunc(a.equal, j, func(p pair, j int) int { return p.sent - j })
	if !found {
		return 0, false
	}
	return a.equal[at].stored, true
}

// lastReply returns the index of the request's last reply, or -1.
func (a *Alignment) lastReply() int {
	j := len(a.request.Messages) - 1
	for j >= 0 && !a.request.Messages[j].isReply() {
		j--
	}
	return j
}

// System returns the request's system prompt without ephemeral text.
func (a *Alignment) System() string { return a.system.lasting }

// Ephemeral returns all the ephemeral text of the request.
func (a *Alignment) Ephemeral() string {
	texts := []string{a.system.ephemeral}
	for _, j := range a.withEphemeral {
		texts = append(texts, a.filter.at(j).ephemeral...)
	}
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// Cleared returns the numbers of the stored results of which the request has only a stub.
func (a *Alignment) Cleared() (seqs []int) {
	for _, s := range a.prefix.stubs {
		if !s.partial {
			seqs = append(seqs, a.stored[s.at.stored].seq)
		}
	}
	return seqs
}

// LastShared returns the number of the last stored message that the request has, or 0.
func (a *Alignment) LastShared() int {
	if end := a.sharedEnd().stored; end > 0 {
		return a.stored[end-1].seq
	}
	return 0
}

// sharedEnd returns the indexes that follow the last message which both histories have.
func (a *Alignment) sharedEnd() pair {
	if len(a.equal) == len(a.prefix.equal) {
		return a.prefix.end
	}
	last := a.equal[len(a.equal)-1]
	return pair{last.stored + 1, last.sent + 1}
}
