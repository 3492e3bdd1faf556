// Package live holds the conversations that are in use: their logs in memory, what they are doing, and who listens.
package live

import (
	"container/list"
	"context"
	"sync"

	"precis/internal/store"
)

const (
	// idleBytes is how much memory the conversations that nobody holds may keep. A proxied agent holds its own only
	// during a request, and reloading it costs more than the rest of a step. This is room for about a hundred runs
	// of 100,000 tokens.
	idleBytes = 64 << 20
	// emptyBytes is about what a conversation takes besides its log, so that empty ones are bounded too.
	emptyBytes = 1 << 10
)

// Hub holds the one Conversation for each id, with reference counts. Idle ones stay in an LRU cache.
// It is safe for concurrent use.
type Hub struct {
	store  *store.Store
	peers  Peers
	forget func(id string)
	budget int // bytes, for the idle

	mu       sync.Mutex // every conversation shares it, so it is never held across I/O
	open     map[string]*hubEntry
	idle     list.List // of *hubEntry, the least recently used first
	idleSize int
}

// hubEntry is the hub's record of a conversation in memory.
type hubEntry struct {
	*Conversation
	holders int
	idle    *list.Element // set while nobody holds it
	weight  int           // what it adds to idleSize meanwhile
}

// NewHub returns a hub for the conversations of a store. It calls forget when one that has been deleted, by any
// server, is no longer in use here, and when one has lost quotations, so that others can drop what they derived from
// it.
func NewHub(database *store.Store, peers Peers, forget func(id string)) *Hub {
	return &Hub{store: database, peers: peers, forget: forget, budget: idleBytes, open: map[string]*hubEntry{}}
}

// Open returns the conversation called id, or a new one if id is empty. The caller must Release it.
func (h *Hub) Open(ctx context.Context, id string) (*Conversation, error) {
	if id == "" {
		created, err := h.store.Create(ctx)
		if err != nil {
			return nil, err
		}
		id = created.ID
	}
	c := h.hold(id)
	if err := c.load(ctx); err != nil {
		c.Release()
		return nil, err
	}
	return c, nil
}

// Hide takes conversations out of use, as the store's Hide does. It does not read their logs, which may be damaged.
// The caller must call notify, which tells their listeners that they are deleted. Each log leaves memory with its last
// holder.
func (h *Hub) Hide(ctx context.Context, ids ...string) (notify func(), err error) {
	if err := h.store.Hide(ctx, ids...); err != nil {
		return nil, err
	}
	held := make([]*Conversation, len(ids))
	for i, id := range ids {
		held[i] = h.hold(id)
		held[i].writing.Lock() // a load that began before must end first
		held[i].enter(deleted)
		held[i].writing.Unlock()
	}
	return func() {
		for _, c := range held {
			c.Publish(Event{Deleted: true})
			c.Release()
		}
	}, nil
}

func (h *Hub) hold(id string) *Conversation {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.open[id]
	if p == nil {
		p = &hubEntry{Conversation: newConversation(id, h)}
		h.open[id] = p
	}
	h.leaveIdle(p)
	p.holders++
	return p.Conversation
}

// Hold keeps c, which the caller holds already, in memory until a matching Release.
func (c *Conversation) Hold() { c.hub.hold(c.ID) }

// Release gives up one hold on c.
func (c *Conversation) Release() {
	gone := c.hub.release(c.ID)
	if gone && c.is(deleted) {
		c.hub.forget(c.ID)
	}
}

// release reports whether the conversation has left memory at once, since there was no log to keep.
func (h *Hub) release(id string) (gone bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.open[id]
	p.holders--
	if p.holders > 0 {
		return false
	}
	if !p.is(loaded) {
		delete(h.open, id)
		return true
	}
	p.weight = p.bytes()
	p.idle = h.idle.PushBack(p)
	h.idleSize += p.weight
	h.trim()
	return false
}

// trim drops the least recently used until the rest fit. The newest stays whatever its size, or a run that has
// outgrown the budget would be read again at every step.
func (h *Hub) trim() {
	for h.idleSize > h.budget && h.idle.Len() > 1 {
		oldest := h.idle.Front().Value.(*hubEntry)
		h.leaveIdle(oldest)
		delete(h.open, oldest.ID)
	}
}

func (h *Hub) leaveIdle(p *hubEntry) {
	if p.idle != nil {
		h.idle.Remove(p.idle)
		h.idleSize -= p.weight
		p.idle = nil
	}
}

func (c *Conversation) bytes() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return emptyBytes + c.size
}
