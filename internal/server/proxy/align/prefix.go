package align

import "slices"

// prefix is the start of both histories, as far as they differ only by ephemeral text and omissions.
type prefix struct {
	end           pair // the first messages after it
	equal         []pair
	withEphemeral []int // the request's messages that had ephemeral text
	stubs         []stub
	// The stored messages from gapStart up to gapEnd are turns that the client has dropped.
	gapStart, gapEnd int
}

func (p *prefix) hasGap() bool { return p.gapEnd > 0 }

// prefixMatcher finds the prefix.
type prefixMatcher struct {
	stored []storedMessage
	filter *filter // the request

	knownStubs   bool // a known agent's stub is an omission
	keepsDropped bool // so is any other stub, and a gap
	sameAgent    bool // the system prompts are similar
	front        int  // see patterns.Front
}

// longest returns the longest prefix. It may have one gap, which starts before the first reply, or else where the
// client's last request had one.
func (m *prefixMatcher) longest() prefix {
	front := m.extend(prefix{})
	frontReplies := overlapOf(m.stored, front.equal).replies
	gapMayFollow := frontReplies == 0 || front.end.stored == m.front
	if !m.keepsDropped || !gapMayFollow || front.end.stored == 0 && !m.sameAgent {
		return front
	}
	best := front
	for _, i := range m.gapEnds(front.end) {
		p := front
		p.gapStart, p.gapEnd = front.end.stored, i
		p.end.stored = i
		p = m.extend(p)
		// Accept the gap if two later replies match, or one does and the request goes on from the end of the branch.
		shared := overlapOf(m.stored, p.equal)
		later := shared.replies - frontReplies
		reachesEnd := p.end.stored == len(m.stored) && shared.generated > 0
		if p.end.sent > best.end.sent && (later >= provingReplies || later > 0 && reachesEnd) {
			best = p
		}
	}
	return best
}

// gapEnds returns the stored indexes, newest first, at which the request may resume after a gap that starts at start.
// They are found by the request's next reply.
func (m *prefixMatcher) gapEnds(start pair) (ends []int) {
	sent := m.filter.request.Messages
	reply, before := start.sent, 0 // how many messages stand before that reply
	for ; reply < len(sent) && !sent[reply].isReply(); reply++ {
		if !m.filter.at(reply).allEphemeral {
			before++
		}
	}
	if reply == len(sent) {
		return nil
	}
	shortest := 2 // one missing message is no turn, unless it is all that stood before the first reply
	if start.stored == 0 && before == 0 {
		shortest = 1
	}
	for i := len(m.stored) - 1; i-before >= start.stored+shortest && len(ends) < maxGapEnds; i-- {
		if m.stored[i].Digest == sent[reply].Digest {
			ends = append(ends, i-before)
		}
	}
	return ends
}

// extend makes a prefix as long as it can be. Whether a short text is a stub depends on the rest of the prefix, so it
// first takes every candidate, and walks again up to the first that turns out to be an edit.
func (m *prefixMatcher) extend(start prefix) prefix {
	for limit := len(m.filter.request.Messages); ; {
		p := m.walk(start, limit)
		limit = m.firstFalseStub(&p)
		if limit < start.end.sent {
			return p
		}
	}
}

// walk adds to p one message after another, at most up to the request's at index limit.
func (m *prefixMatcher) walk(p prefix, limit int) prefix {
	// Other walks start from the same slices.
	p.equal, p.withEphemeral, p.stubs = slices.Clip(p.equal), slices.Clip(p.withEphemeral), slices.Clip(p.stubs)
	pastOpening := p.hasGap() || overlapOf(m.stored, p.equal).replies > 0
	for ; p.end.stored < len(m.stored) && p.end.sent < limit; p.end.sent++ {
		was, j := &m.stored[p.end.stored], p.end.sent
		switch {
		case was.Digest == m.filter.request.Messages[j].Digest:
			p.equal = append(p.equal, p.end)
		case m.filter.at(j).allEphemeral:
			p.withEphemeral = append(p.withEphemeral, j)
			continue
		case was.Digest == m.filter.at(j).Digest:
			p.equal = append(p.equal, p.end)
			p.withEphemeral = append(p.withEphemeral, j)
		default:
			s, found := m.candidateStub(p.end, pastOpening)
			if !found {
				return p
			}
			p.stubs = append(p.stubs, s)
		}
		pastOpening = pastOpening || was.isReply()
		p.end.stored++
	}
	return p
}
