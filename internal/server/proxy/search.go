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
	// maxProposed bounds the branches that one key proposes. They are the newest.
	maxProposed = 8
	// usuallyNew is how many messages at the end of a history are looked up one by one, before longer strides.
	usuallyNew = 3
)

// search looks for the branch that a history belongs to. After an error it does nothing more.
type search struct {
	*Proxy
	ctx     context.Context
	history *history

	tried []*align.Alignment
	seen  map[store.Place]bool // their leaves
	err   error
}

// find returns h's alignment with the branch that it belongs to, or with an empty one.
func (p *Proxy) find(ctx context.Context, h *history) (*align.Alignment, error) {
	s := &search{Proxy: p, ctx: ctx, history: h, seen: map[store.Place]bool{}}
	best := s.byHistory()
	if best == nil || h.continues.Seq > 0 && best.Conversation != h.continues.Conversation {
		best = s.byReference()
	}
	if best == nil {
		best = s.byVaguerSession()
	}
	if best == nil && h.session.id != "" {
		best = s.bySession()
	}
	if best == nil {
		best = align.Align(h.sent, align.Branch{})
	}
	return best, s.err
}

func (s *search) byHistory() *align.Alignment {
	h := s.history
	var replies, others []int
	for i := range h.parts {
		if h.isReply(i) {
			replies = append(replies, i)
		} else if h.parts[i].ends {
			others = append(others, i)
		}
	}
	if len(replies) > 0 {
		s.byLastReply(replies[len(replies)-1])
	}
	if !s.has((*align.Alignment).Settled) {
		s.byChain(others)
	}
	if !s.has((*align.Alignment).Current) {
		s.byEarlierReplies(replies)
	}
	return align.Choose(s.tried)
}

func (s *search) has(wanted func(*align.Alignment) bool) bool {
	return slices.ContainsFunc(s.tried, wanted)
}

// byLastReply tries ever less of the key of the reply at index i. Where the history has left something out,
// it goes on to the branches that differ only in that.
func (s *search) byLastReply(i int) {
	key := s.history.key(i)
	s.try(key)
	if s.has((*align.Alignment).Certain) {
		return
	}
	for _, length := range []int{upToOpening, upToAnswered, upToPrevious, upToReply} {
		s.try(key[:length])
		if s.has((*align.Alignment).Current) {
			return
		}
	}
}

// byEarlierReplies goes back in growing strides until a reply is known. The branch that goes on from it has the rest.
func (s *search) byEarlierReplies(replies []int) {
	for back := 2; back <= len(replies); back += max(back-usuallyNew, 1) {
		key := s.history.key(replies[len(replies)-back])
		if s.try(key[:upToOpening]) || s.try(key[:upToAnswered]) {
			return
		}
	}
}

// byChain tries the longest start of the history that is stored exactly, of those that end at the given indexes.
func (s *search) byChain(ends []int) {
	h := s.history
	longest := -1
	stored := func(i int) bool {
		found := len(s.places(h.chain(i))) > 0
		if found {
			longest = max(longest, i)
		}
		return found
	}
	for tries := 0; tries < usuallyNew && len(ends) > 0 && longest < 0; tries++ {
		stored(ends[len(ends)-1])
		ends = ends[:len(ends)-1]
	}
	opening, _ := slices.BinarySearch(ends, h.firstReply)
	for _, part := range [][]int{ends[opening:], ends[:opening]} { // the opening's chains hold the setup too
		if longest < 0 {
			sort.Search(len(part), func(i int) bool { return !stored(part[i]) })
		}
	}
	if longest >= 0 {
		s.try(h.chain(longest))
	}
}

// byReference finds the run that a request names by the id of a response, whatever it says of its session. Its history
// must not be copied to another conversation, which a delete of this one would miss.
func (s *search) byReference() *align.Alignment {
	if s.history.continues.Seq == 0 {
		return nil
	}
	clear(s.seen)
	return s.tryPlace(s.history.continues)
}

// byVaguerSession finds a run that was stored before its client named it or its user. That run may be anybody's, so
// the request must have all of it.
func (s *search) byVaguerSession() *align.Alignment {
	h := s.history
	if h.firstReply == len(h.parts) {
		return nil
	}
	named := h.session
	defer h.setSession(named)
	for _, vaguer := range named.vaguer() {
		h.setSession(vaguer)
		if best := s.byHistory(); best != nil && best.Current() && !best.Hides() {
			return best
		}
	}
	return nil
}

// bySession finds the run of an agent that has rewritten all its history, as in a compaction of its own.
// A lone message with no tools is more likely a side request.
func (s *search) bySession() *align.Alignment {
	h := s.history
	if h.setup.Tools == nil && h.firstReply == len(h.parts) {
		return nil
	}
	s.tried = nil
	clear(s.seen)
	s.try(h.sessionKey())
	if i := slices.IndexFunc(s.tried, (*align.Alignment).SameAgent); i >= 0 {
		return s.tried[i]
	}
	return nil
}

func (s *search) places(keyStart string) (places []store.Place) {
	if s.err == nil {
		places, s.err = s.store.Chained(s.ctx, keyStart, maxProposed)
	}
	return places
}

// try aligns the history with the newest branch through each entry whose key starts so, and reports whether there
// were any.
func (s *search) try(keyStart string) bool {
	places := s.places(keyStart)
	for _, place := range places {
		if a := s.tryPlace(place); a != nil && a.Certain() {
			break
		}
	}
	return len(places) > 0
}

// tryPlace aligns the history with the newest branch through an entry. It returns nil if that is gone, or was tried.
func (s *search) tryPlace(place store.Place) *align.Alignment {
	log := s.log(place.Conversation)
	if len(log) < place.Seq {
		return nil
	}
	leaf := store.Place{Conversation: place.Conversation, Seq: chat.Leaf(log, place.Seq)}
	if s.seen[leaf] {
		return nil
	}
	s.seen[leaf] = true
	path := chat.Path(log, leaf.Seq)
	a := align.Align(s.history.sent, align.Branch{
		Conversation: leaf.Conversation,
		Path:         path,
		Outlines:     s.digests.ofLog(leaf.Conversation, log),
		KeepsDropped: s.keepsDropped(path),
	})
	s.tried = append(s.tried, a)
	return a
}

// keepsDropped reports whether the user has chosen to keep what the client drops from a branch.
func (s *search) keepsDropped(path []chat.Entry) bool {
	base, _ := s.defaults.Policy()
	policy, err := settings.Layers{Base: base, Conversation: path, Request: s.history.settings}.Policy()
	return err == nil && policy.DroppedHistory == window.KeepDropped
}

// log returns nil for a conversation that has just been deleted.
func (s *search) log(id string) []chat.Entry {
	c, err := s.hub.Open(s.ctx, id)
	if err != nil {
		if !isNotFound(err) {
			s.err = err
		}
		return nil
	}
	defer c.Release()
	return c.Log()
}
