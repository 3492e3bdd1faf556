package align

import (
	"cmp"
	"slices"

	"precis/internal/chat"
)

// Choose returns the alignment whose conversation the request belongs to, or nil if it starts a new one. Of several it
// takes the one that shares the most text with the request; compare has the tie-breakers, and of equals the first wins.
func Choose(all []*Alignment) *Alignment {
	all = slices.DeleteFunc(slices.Clone(all), func(a *Alignment) bool { return !a.belongs() })
	if len(all) == 0 {
		return nil
	}
	best := slices.MaxFunc(all, compare)
	// A request that omits all that tells two branches apart may be either's, so it gets the omissions of neither.
	ambiguous := func(a *Alignment) bool {
		tied := a != best && a.score == best.score && a.system.equal == best.system.equal
		return tied && a.omitted() != best.omitted()
	}
	if !best.HasOmissions() || !slices.ContainsFunc(all, ambiguous) {
		return best
	}
	for i, a := range all {
		all[i] = align(a.request, a.Branch, false)
	}
	return Choose(all)
}

func compare(a, b *Alignment) int {
	return cmp.Or(
		cmp.Compare(a.score, b.score),
		cmp.Compare(a.lastAgreedReply(), b.lastAgreedReply()),
		compareBools(a.system.equal, b.system.equal),
		compareBools(!a.HasOmissions(), !b.HasOmissions()),
		cmp.Compare(a.prefix.end.sent, b.prefix.end.sent),
		cmp.Compare(b.addedInHunks(), a.addedInHunks()),
	)
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// sharedBytes returns the size of the equal messages up to the request's last reply. What follows that reply is new,
// even if another client has said the same.
func (a *Alignment) sharedBytes() (bytes int) {
	last := a.lastReply()
	for _, p := range a.equal {
		if p.sent <= last {
			bytes += 1 + len(a.stored[p.stored].message.Text) // an empty message counts too
		}
	}
	return bytes
}

// lastAgreedReply returns the index of the request's last reply before any edit, or -1. Differences from which a
// pattern has just been learned do not count as edits.
func (a *Alignment) lastAgreedReply() int {
	if a.learned {
		return max(a.inPrefix.lastReply, a.inRest.lastGenerated)
	}
	return a.inPrefix.lastReply
}

// belongs reports whether the request is of the branch's conversation. A shared opening is not enough, since the runs
// of one agent all have the same, stock replies included, up to their tasks.
func (a *Alignment) belongs() bool {
	end := a.prefix.end
	if a.inPrefix.generated > 0 || end.sent >= longPrefix {
		return true
	}
	hasFirstRequest := end.stored > 0 && (end.stored == len(a.stored) || a.stored[end.stored].message.Generated)
	if hasFirstRequest && (a.system.equal || a.inPrefix.replies > 0) {
		return true
	}
	return a.inRest.generated > 0 && (end.stored > 0 || a.learned || a.system.similar && a.SameClient())
}

// overlap counts the messages that two histories share.
type overlap struct {
	replies, others int
	generated       int // of the replies
	// The indexes in the request of the last reply and the last generated one, or -1.
	lastReply, lastGenerated int
}

func overlapOf(stored []storedMessage, equal []pair) overlap {
	o := overlap{lastReply: -1, lastGenerated: -1}
	for _, p := range equal {
		o.add(stored[p.stored].message, p.sent)
	}
	return o
}

func (o *overlap) add(m *chat.Message, j int) {
	if m.Role != chat.Assistant {
		o.others++
		return
	}
	o.replies++
	o.lastReply = j
	if m.Generated {
		o.generated++
		o.lastGenerated = j
	}
}

func (o overlap) hasTwoExchanges() bool { return o.replies >= provingReplies && o.others > 0 }

// provesClient reports whether the two histories are surely one client's: it has named its conversation, or they share
// two exchanges, with a reply that Précis generated.
func (r Request) provesClient(shared overlap) bool {
	return r.Named || shared.generated > 0 && shared.hasTwoExchanges()
}

// SameClient reports whether the request surely comes from the client whose branch this is.
func (a *Alignment) SameClient() bool { return a.request.provesClient(overlapOf(a.stored, a.equal)) }

// SameClient reports whether another branch is surely of the same client as own, the branch that holds r.
func (r Request) SameClient(own, other []chat.Entry) bool {
	var shared overlap
	for m := range ClientMessages(own) {
		if chat.Find(other, m.Entry.Seq) != nil {
			shared.add(m.Message, 0)
		}
	}
	return r.provesClient(shared)
}

// SameAgent reports whether the request's system prompt is similar to the branch's.
func (a *Alignment) SameAgent() bool { return a.system.similar }

// HasOmissions reports whether the branch has anything that the request is taken to have left out for room.
func (a *Alignment) HasOmissions() bool { return len(a.prefix.stubs) > 0 || a.prefix.hasGap() }

// ownsOmissions reports whether the omitted messages are surely this client's own. Only what both histories share
// after them can show that, since two clients may differ in just the message that one of them no longer sends.
func (a *Alignment) ownsOmissions() bool {
	p := &a.prefix
	sharedFrom := func(i int) overlap {
		first, _ := slices.BinarySearchFunc(p.equal, i, func(p pair, i int) int { return p.stored - i })
		return overlapOf(a.stored, p.equal[first:])
	}
	isNextRequest := p.end.stored == len(a.stored) && a.inPrefix.lastReply == a.lastReply()
	ownsStubs := len(p.stubs) == 0 || isNextRequest || sharedFrom(p.stubs[len(p.stubs)-1].at.stored).others > 0
	ownsGap := !p.hasGap() || sharedFrom(p.gapEnd).hasTwoExchanges()
	return a.request.Named || ownsStubs && ownsGap
}

// omitted returns a digest of the omitted messages.
func (a *Alignment) omitted() (all Digest) {
	for _, m := range a.stored[a.prefix.gapStart:a.prefix.gapEnd] {
		all = all.Then(m.Digest)
	}
	for _, s := range a.prefix.stubs {
		all = all.Then(a.stored[s.at.stored].Digest)
	}
	return all
}

// Fit grades an alignment, so that a search knows when to stop. Each grade includes those below it.
type Fit int

// The grades.
const (
	Partial    Fit = iota
	AllReplies     // the branch has all the request's replies, with no edit before the last
	NoFork         // nor do they differ after it
	Exact          // nor in the system prompt, and nothing is omitted: no other branch can fit better
)

// Fit returns the alignment's grade.
func (a *Alignment) Fit() Fit {
	switch {
	case a.lastAgreedReply() != a.lastReply():
		return Partial
	case a.prefix.end.stored < len(a.stored) && len(a.rest) > 0:
		return AllReplies
	case !a.system.equal || a.HasOmissions():
		return NoFork
	}
	return Exact
}
