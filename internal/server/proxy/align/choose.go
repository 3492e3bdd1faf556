package align

import (
	"cmp"
	"slices"
)

// longHistory is how many messages in common make one conversation, whoever wrote their replies.
const longHistory = 20

// Choose returns the alignment whose conversation the request belongs to, or nil if it starts a new one.
// Of equals it takes the first.
func Choose(all []*Alignment) *Alignment {
	all = slices.DeleteFunc(slices.Clone(all), func(a *Alignment) bool { return !a.belongs() })
	if len(all) == 0 {
		return nil
	}
	best := slices.MaxFunc(all, compare)
	// Where a request has left out all that tells two histories apart, it may be either's, so it gets neither's.
	rival := func(a *Alignment) bool {
		return a != best && a.evidence == best.evidence && a.sameSystem == best.sameSystem && a.hidden() != best.hidden()
	}
	if !best.Hides() || !slices.ContainsFunc(all, rival) {
		return best
	}
	for i, a := range all {
		all[i] = align(a.Request, a.Branch, true)
	}
	return Choose(all)
}

// weigh returns how much the request and the branch have in common word for word, up to the request's last reply.
// What follows that is new, though another client may have said the same.
func (a *Alignment) weigh() (bytes int) {
	end := a.lastReply()
	replaced := a.run.replaced
	for i := range a.run.i {
		switch {
		case len(replaced) > 0 && replaced[0].stored == i:
			replaced = replaced[1:]
		case i >= a.run.dropped[0] && i < a.run.dropped[1], a.run.lastReply == end && i > a.run.lastStored:
		default:
			bytes += 1 + len(a.stored[i].message.Text)
		}
	}
	for place, paired := range a.pairs {
		if paired >= 0 && a.rest[place] <= end {
			bytes += 1 + len(a.stored[a.run.i+paired].message.Text)
		}
	}
	return bytes
}

// lastReply returns the index of the request's last reply, or -1.
func (a *Alignment) lastReply() int {
	last := len(a.Messages) - 1
	for last >= 0 && !a.Messages[last].isReply() {
		last--
	}
	return last
}

func compare(a, b *Alignment) int {
	return cmp.Or(
		cmp.Compare(a.evidence, b.evidence),
		cmp.Compare(a.agreed(), b.agreed()),
		prefer(a.sameSystem, b.sameSystem),
		prefer(!a.Hides(), !b.Hides()),
		cmp.Compare(a.run.j, b.run.j),
		cmp.Compare(b.strays(), a.strays()),
	)
}

func prefer(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// agreed returns the index of the request's last reply up to which it has no edit, or -1.
func (a *Alignment) agreed() int {
	if a.learned {
		return max(a.run.lastReply, a.lastCopiedAnswer())
	}
	return a.run.lastReply
}

// lastCopiedAnswer returns the index of the last reply after the run that the model gave on this branch, or -1.
func (a *Alignment) lastCopiedAnswer() int {
	for place, paired := range slices.Backward(a.pairs) {
		if paired >= 0 && a.stored[a.run.i+paired].answered() {
			return a.rest[place]
		}
	}
	return -1
}

// belongs reports whether the request is of the branch's conversation. A shared opening does not make it so: many runs
// of one agent have the same, with stock replies, up to their tasks.
func (a *Alignment) belongs() bool {
	if a.run.answered || a.run.j >= longHistory {
		return true
	}
	hasFirstRequest := a.run.i > 0 && (a.run.i == len(a.stored) || a.stored[a.run.i].answered())
	if hasFirstRequest && (a.sameSystem || a.run.replies > 0) {
		return true
	}
	return a.lastCopiedAnswer() >= 0 && (a.run.i > 0 || a.learned || a.sameAgent && a.Proven())
}

// Proven reports whether the request surely comes from the client whose branch this is. Many clients get one reply to
// one greeting, so without a name it takes more than one exchange.
func (a *Alignment) Proven() bool {
	var shared match
	for _, p := range a.same() {
		shared.add(&a.stored[p.stored])
	}
	return a.Named || shared.answers > 0 && shared.isTwoExchanges()
}

// provesHidden reports whether what the request is taken to have left out is surely its own. Only what it shares with
// the branch after that can show it: two clients may part at just the message that one of them no longer sends.
func (a *Alignment) provesHidden() bool {
	lastStub := -1
	if len(a.run.replaced) > 0 {
		lastStub = a.run.replaced[len(a.run.replaced)-1].stored
	}
	afterStubs, afterGap := a.matchFrom(lastStub), a.matchFrom(a.run.dropped[1])
	goesOn := a.run.i == len(a.stored) && a.run.lastReply == a.lastReply() // it is the very next request
	stubsProven := lastStub < 0 || afterStubs.others > 0 || goesOn
	gapProven := a.run.dropped[1] == 0 || afterGap.isTwoExchanges()
	return a.Named || stubsProven && gapProven
}

// match counts stored messages that a request has too.
type match struct {
	replies, others int
	answers         int // the replies that the model gave through the proxy
}

func (m *match) add(s *stored) {
	switch {
	case !s.isReply():
		m.others++
	case s.answered():
		m.answers++
		m.replies++
	default:
		m.replies++
	}
}

func (m *match) isTwoExchanges() bool { return m.replies >= surelyTheSame && m.others > 0 }

// matchFrom counts the messages of the run from a stored index on.
func (a *Alignment) matchFrom(first int) (m match) {
	for _, p := range a.run.same {
		if p.stored >= first {
			m.add(&a.stored[p.stored])
		}
	}
	return m
}

// same returns the stored messages that the request has too, in the run and after it.
func (a *Alignment) same() []pair {
	all := slices.Clip(a.run.same)
	for place, paired := range a.pairs {
		if paired >= 0 {
			all = append(all, pair{a.run.i + paired, a.rest[place]})
		}
	}
	return all
}

// Hides reports whether the branch has anything that the request is taken to have left out.
func (a *Alignment) Hides() bool { return len(a.run.replaced) > 0 || a.run.dropped[1] > 0 }

// hidden returns a digest of that.
func (a *Alignment) hidden() (all Digest) {
	for _, s := range a.stored[a.run.dropped[0]:a.run.dropped[1]] {
		all = all.Then(s.Digest)
	}
	for _, r := range a.run.replaced {
		all = all.Then(a.stored[r.stored].Digest)
	}
	return all
}

// Current reports whether the branch has all the request's replies, with no edit before the last.
func (a *Alignment) Current() bool { return a.agreed() == a.lastReply() }

// Settled reports whether, moreover, the request does not part from the branch after its last reply.
func (a *Alignment) Settled() bool {
	return a.Current() && (a.run.i == len(a.stored) || len(a.rest) == 0)
}

// Certain reports whether no other branch could fit the request better.
func (a *Alignment) Certain() bool { return a.Settled() && a.sameSystem && !a.Hides() }

// SameAgent reports whether the request's system prompt resembles the branch's.
func (a *Alignment) SameAgent() bool { return a.sameAgent }

// Newest returns the number of the last stored message that the request has, or 0.
func (a *Alignment) Newest() int {
	i := a.run.i - 1
	if len(a.pairs) > 0 {
		i = a.run.i + slices.Max(a.pairs)
	}
	if i < 0 {
		return 0
	}
	return a.stored[i].seq
}
