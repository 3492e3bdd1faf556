package proxy

import (
	"context"
	"slices"
	"sort"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/server/proxy/align"
	"precis/internal/store"
	"precis/internal/turn/settings"
)

const (
	// maxCandidates is how many entries one key proposes, newest first. The runs of one agent may share a key by the
	// thousand, and each candidate costs an alignment.
	maxCandidates = 8
	// usuallyNew is how many messages at the end of a history are looked up one by one, before longer strides. Most
	// requests add no more.
	usuallyNew = 3
)

// branchSearch looks for the stored branch that a history belongs to. The keys in keys.go only propose candidates:
// each is aligned with the history, and align.Choose decides. It tries, in this order:
//
//  1. The history itself, in the client's session.
//     a. Its last reply, by ever shorter prefixes of that reply's key, until a branch has all the replies.
//     b. Its longest start that is stored exactly, unless a branch needs no fork.
//     c. Its earlier replies, unless a branch has them all.
//  2. The run that it names by the id of a response. That outranks any other conversation.
//  3. Step 1 in a less specific session, since a client may begin to name its user or conversation midway.
//  4. The session's name alone, for a client that has rewritten its whole history.
//
// After an error it does nothing more.
type branchSearch struct {
	proxy   *Proxy
	ctx     context.Context
	history *history

	candidates []*align.Alignment
	bestFit    align.Fit            // among them
	tried      map[store.Place]bool // their leaves
	err        error
}

// find returns h's alignment with the branch that it belongs to, or with an empty one.
func (p *Proxy) find(ctx context.Context, h *history) (*align.Alignment, error) {
	s := &branchSearch{proxy: p, ctx: ctx, history: h, tried: map[store.Place]bool{}}
	best := s.byHistory()
	if named := h.continues; named.Seq > 0 && (best == nil || best.Branch.Conversation != named.Conversation) {
		clear(s.tried)
		best = s.tryEntry(named) // a copy in another conversation would escape a delete of this one
	}
	if best == nil {
		best = s.byLessSpecificSession()
	}
	if best == nil && h.session.id != "" {
		best = s.bySessionName()
	}
	if best == nil {
		best = align.Align(h.sent, align.Branch{})
	}
	return best, s.err
}

func (s *branchSearch) byHistory() *align.Alignment {
	h := s.history
	var replies, others []int // indexes of the messages that have a key
	for i := range h.parts {
		if h.isReply(i) {
			replies = append(replies, i)
		} else if h.parts[i].isLast {
			others = append(others, i)
		}
	}
	if len(replies) > 0 {
		s.tryLastReply(replies[len(replies)-1])
	}
	if s.bestFit < align.NoFork {
		if i := s.longestStored(others); i >= 0 {
			s.tryKey(h.chainKey(i))
		}
	}
	if s.bestFit < align.AllReplies {
		s.tryEarlierReplies(replies)
	}
	return align.Choose(s.candidates)
}

// tryLastReply tries ever shorter prefixes of the key of the reply at index i. Short of an exact fit it tries at least
// one, so that align.Choose sees the branches that differ only in what the history omits.
func (s *branchSearch) tryLastReply(i int) {
	key := s.history.replyKey(s.history.sent.Messages[i].Digest, i)
	s.tryKey(key.prefix(withHistory))
	if s.bestFit == align.Exact {
		return
	}
	for last := withFirstMessage; last >= replyAlone; last-- {
		s.tryKey(key.prefix(last))
		if s.bestFit >= align.AllReplies {
			return
		}
	}
}

// tryEarlierReplies goes back in growing strides until a reply is stored. The branch through it has those in between.
func (s *branchSearch) tryEarlierReplies(replies []int) {
	for back := 2; back <= len(replies); back += max(back-usuallyNew, 1) {
		i := replies[len(replies)-back]
		key := s.history.replyKey(s.history.sent.Messages[i].Digest, i)
		if s.tryKey(key.prefix(withFirstMessage)) || s.tryKey(key.prefix(withQuestion)) {
			return
		}
	}
}

// longestStored returns the last of the given indexes up to which the history is stored exactly, or -1.
func (s *branchSearch) longestStored(indexes []int) int {
	isStored := func(i int) bool { return len(s.entriesWith(s.history.chainKey(i))) > 0 }
	newest := max(len(indexes)-usuallyNew, 0)
	for _, i := range slices.Backward(indexes[newest:]) {
		if isStored(i) {
			return i
		}
	}
	// The keys before the first reply depend on the setup, so they may be missing where later ones are stored.
	// Each side of it needs a binary search of its own.
	opening, _ := slices.BinarySearch(indexes[:newest], s.history.firstReply)
	for _, side := range [][]int{indexes[opening:newest], indexes[:opening]} {
		if stored := sort.Search(len(side), func(k int) bool { return !isStored(side[k]) }); stored > 0 {
			return side[stored-1]
		}
	}
	return -1
}

// byLessSpecificSession finds a run that was stored before its client named it or its user. That run may be anybody's,
// so it must have all the request's replies, and the request may omit nothing of it.
func (s *branchSearch) byLessSpecificSession() *align.Alignment {
	h := s.history
	if !h.hasReply() {
		return nil
	}
	named := h.session
	defer h.setSession(named)
	for _, session := range named.lessSpecific() {
		h.setSession(session)
		if best := s.byHistory(); best != nil && best.Fit() >= align.AllReplies && !best.HasOmissions() {
			return best
		}
	}
	return nil
}

// bySessionName finds the run of an agent that has rewritten all its history, as in a compaction of its own. A history
// with neither tools nor replies is more likely a side request, such as for a title.
func (s *branchSearch) bySessionName() *align.Alignment {
	h := s.history
	if h.setup.Tools == nil && !h.hasReply() {
		return nil
	}
	s.candidates = nil
	clear(s.tried)
	s.tryKey(h.sessionKey())
	if i := slices.IndexFunc(s.candidates, (*align.Alignment).SameAgent); i >= 0 {
		return s.candidates[i]
	}
	return nil
}

func (s *branchSearch) entriesWith(keyPrefix string) (entries []store.Place) {
	if s.err == nil {
		entries, s.err = s.proxy.store.Chained(s.ctx, keyPrefix, maxCandidates)
	}
	return entries
}

// tryKey tries each entry whose key has the prefix, until one fits exactly, and reports whether there were any.
func (s *branchSearch) tryKey(prefix string) bool {
	entries := s.entriesWith(prefix)
	for _, entry := range entries {
		if a := s.tryEntry(entry); a != nil && a.Fit() == align.Exact {
			break
		}
	}
	return len(entries) > 0
}

// tryEntry adds the newest branch through an entry to the candidates. It returns nil if that is gone, or was tried.
func (s *branchSearch) tryEntry(entry store.Place) *align.Alignment {
	id := entry.Conversation
	log := s.log(id)
	if len(log) < entry.Seq {
		return nil
	}
	leaf := store.Place{Conversation: id, Seq: chat.Leaf(log, entry.Seq)}
	if s.tried[leaf] {
		return nil
	}
	s.tried[leaf] = true
	path := chat.Path(log, leaf.Seq)
	base, _ := s.proxy.defaults.Policy()
	policy, err := settings.Layers{Base: base, Conversation: path, Request: s.history.settings}.Policy()
	a := align.Align(s.history.sent, align.Branch{
		Conversation: id,
		Path:         path,
		Outlines:     s.proxy.digests.ofLog(id, log),
		KeepsDropped: err == nil && policy.DroppedHistory == window.KeepDropped,
	})
	s.candidates = append(s.candidates, a)
	s.bestFit = max(s.bestFit, a.Fit())
	return a
}

// log returns nil for a conversation that has just been deleted.
func (s *branchSearch) log(id string) []chat.Entry {
	c, err := s.proxy.hub.Open(s.ctx, id)
	if err != nil {
		if !isNotFound(err) {
			s.err = err
		}
		return nil
	}
	defer c.Release()
	return c.Log()
}
