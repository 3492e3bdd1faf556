package live

import (
	"context"
	"database/sql"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"weak"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

// testHub is a hub on its own SQLite database.
type testHub struct {
	*Hub
	t         *testing.T
	dir       string
	forgotten []string
}

func newTestHub(t *testing.T) *testHub {
	h := &testHub{t: t, dir: t.TempDir()}
	database := lab.Must(store.Open(t.Context(), h.dir))(t)
	t.Cleanup(func() { lab.OK(t, database.Close()) })
	h.Hub = NewHub(database, noPeers{}, func(id string) { h.forgotten = append(h.forgotten, id) })
	return h
}

func said(text string) chat.Entry { return chat.Said(chat.Message{Role: chat.User, Text: text}) }

func (h *testHub) must(id string) *Conversation { return lab.Must(h.Open(h.t.Context(), id))(h.t) }

// idleOf makes a conversation of about so many bytes, lets go of it, and returns its id.
func (h *testHub) idleOf(size int) string {
	c := h.must("")
	defer c.Release()
	lab.OK(h.t, c.Append(h.t.Context(), said(strings.Repeat("word ", size/5+1))))
	return c.ID
}

func (h *testHub) inMemory(id string) bool { return h.open[id] != nil }

func TestIdleConversationsAreBoundedInBytesAndNotInNumber(t *testing.T) {
	h := newTestHub(t)
	h.budget = 200 << 10
	held := h.must("")
	var small []string
	for range 64 {
		small = append(small, h.idleOf(100))
	}
	lab.Equal(t, "the first of 64 small ones", h.inMemory(small[0]), true)

	h.must(small[0]).Release()
	h.idleOf(150 << 10)
	lab.True(t, h.idleSize <= h.budget, "%d bytes are kept", h.idleSize)
	lab.Equal(t, "the least recently used", h.inMemory(small[1]), false)
	lab.Equal(t, "the one that was used again", h.inMemory(small[0]), true)
	lab.Equal(t, "the one that is held", h.inMemory(held.ID), true)
	lab.Equal(t, "entries read back", len(h.must(small[1]).Log()), 1)
}

func TestOneLargerThanTheBudgetStaysOnlyUntilAnotherIsUsed(t *testing.T) {
	h := newTestHub(t)
	h.budget = 10 << 10
	huge := h.idleOf(20 << 10)
	lab.Equal(t, "while it is the newest", h.inMemory(huge), true)
	h.idleOf(100)
	lab.Equal(t, "afterwards", h.inMemory(huge), false)
}

func TestAnUnknownConversationTakesNoMemory(t *testing.T) {
	h := newTestHub(t)
	_, err := h.Open(t.Context(), "unknown")
	lab.Fails(t, err, "no conversation")
	lab.Must(h.Hide(t.Context(), "unknown"))(t)()
	lab.Equal(t, "conversations in memory", len(h.open), 0)
}

func TestADeletedConversationLeavesMemoryWithItsLastHolder(t *testing.T) {
	h := newTestHub(t)
	id := h.idleOf(100)
	message := func() weak.Pointer[chat.Message] {
		c := h.must(id)
		defer c.Release()
		lab.Must(h.Hide(t.Context(), id))(t)()
		lab.Equal(t, "forgotten while it is held", len(h.forgotten), 0)
		return weak.Make(c.Log()[0].Message)
	}()
	runtime.GC()
	lab.True(t, message.Value() == nil, "its message is still in memory")
	lab.Equal(t, "forgotten", strings.Join(h.forgotten, ","), id)
	_, err := h.Open(t.Context(), id)
	lab.Fails(t, err, "no conversation")
}

func TestADamagedConversationCanBeDeleted(t *testing.T) {
	for _, body := range []string{`{"seq": 7, "kind": "branch"}`, `{"seq": 1, "kind": "mess`} {
		h := newTestHub(t)
		id := h.idleOf(100)
		file := lab.Must(sql.Open("sqlite", filepath.Join(h.dir, store.File)))(t)
		lab.Must(file.Exec(`UPDATE entries SET body = $1`, body))(t)
		lab.OK(t, file.Close())

		restarted := NewHub(h.store, noPeers{}, func(string) {})
		_, err := restarted.Open(t.Context(), id)
		lab.Fails(t, err, "damaged")
		lab.Must(restarted.Hide(t.Context(), id))(t)()
		_, err = restarted.Open(t.Context(), id)
		lab.Fails(t, err, "no conversation")
	}
}

func TestAListenerThatFallsBehindIsDroppedAndCanCatchUp(t *testing.T) {
	c := newTestHub(t).must("")
	_, events, stop := c.Listen()
	defer stop()
	for range backlog + 1 {
		c.Publish(Event{Delta: &Delta{Text: "a"}})
	}
	heard := 0
	for range events {
		heard++
	}
	lab.Equal(t, "events before it was dropped", heard, backlog)
	lab.Equal(t, "the reply so far", len(c.Snapshot().Text), backlog+1)
}

func TestABranchGoesOnFromItsOwnLeaf(t *testing.T) {
	c := newTestHub(t).must("")
	lab.OK(t, c.Append(t.Context(), said("one"), said("two")))
	branch := &Branch{Conversation: c, Leaf: 1}
	lab.OK(t, branch.Append(t.Context(), said("another two")))
	lab.Equal(t, "the leaf", branch.Leaf, 3)
	lab.Equal(t, "its parent", c.Log()[2].Parent, 1)
	lab.Fails(t, c.AppendAt(t.Context(), 2, said("late")), ErrBehind.Error())
}

// slowPeers holds up the load of a conversation, in which another server is at work.
type slowPeers struct {
	noPeers
	loading, proceed chan struct{}
}

func (p slowPeers) busy(context.Context, string) (bool, error) {
	close(p.loading)
	<-p.proceed
	return true, nil
}

func TestALoadHoldsUpNoOtherConversationAndMissesNoNews(t *testing.T) {
	h := newTestHub(t)
	slow := lab.Must(h.store.Create(t.Context()))(t).ID
	other := h.idleOf(100)
	peers := slowPeers{loading: make(chan struct{}), proceed: make(chan struct{})}
	h.peers = peers
	opened := make(chan *Conversation)
	go func() {
		c, _ := h.Open(t.Context(), slow)
		opened <- c
	}()
	<-peers.loading

	c := h.must(other)
	lab.OK(t, c.Append(t.Context(), said("meanwhile")))
	c.Release()
	lab.OK(t, h.store.Append(t.Context(), slow, chat.Extend(nil, said("from another server"))))
	h.receive(t.Context(), peerMessage{ID: slow, Seq: 1})
	h.receive(t.Context(), peerMessage{ID: slow, Event: &Event{State: Idle}})

	close(peers.proceed)
	now := (<-opened).Snapshot()
	lab.Equal(t, "entries", len(now.Log), 1)
	lab.Equal(t, "the state", now.State, Idle)
}

// recordingPeers notes what the other servers would see.
type recordingPeers struct {
	noPeers
	seen []string
}

func (p *recordingPeers) claim(string) Claim {
	p.seen = append(p.seen, "claim")
	return Mine
}
func (p *recordingPeers) done(string)             { p.seen = append(p.seen, "done") }
func (p *recordingPeers) unlock(string)           { p.seen = append(p.seen, "unlock") }
func (p *recordingPeers) broadcast(n peerMessage) { p.seen = append(p.seen, n.Event.Notice) }

func TestAClaimIsTakenOnceAndEndsInOrder(t *testing.T) {
	h := newTestHub(t)
	peers := new(recordingPeers)
	h.peers = peers
	control := h.must("").Control()
	defer control.Unlock()
	control.Claim()
	control.Claim()
	control.Finish(Event{Notice: "farewell"})
	control.Finish()
	control.Claim()
	control.Abandon()
	lab.Equal(t, "what the others saw", strings.Join(peers.seen, " "), "claim done farewell unlock claim unlock")
}
