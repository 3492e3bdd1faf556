// Package live holds the conversations that are in use: their logs in memory, what they are doing, and who listens.
package live

import (
	"context"
	"slices"
	"sync"

	"precis/internal/chat"
	"precis/internal/store"
)

// keptIdle is how many conversations stay in memory after their last user has left.
const keptIdle = 16

// Hub hands out the one Conversation for each id. It is safe for concurrent use.
type Hub struct {
	Store *store.Store
	Peers *store.Peers // set if other servers share the store

	mu   sync.Mutex
	open map[string]*Conversation
	idle []*Conversation // the least recently used first
}

// Open returns the conversation called id, or a new one if id is empty. The caller must Release it.
func (h *Hub) Open(ctx context.Context, id string) (*Conversation, error) {
	if id == "" {
		created, err := h.Store.Create(ctx)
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

func (h *Hub) hold(id string) *Conversation {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.open[id]
	if c == nil {
		if h.open == nil {
			h.open = map[string]*Conversation{}
		}
		c = &Conversation{ID: id, hub: h, state: Idle}
		h.open[id] = c
	}
	c.holders++
	h.idle = slices.DeleteFunc(h.idle, func(other *Conversation) bool { return other == c })
	return c
}

// Hold keeps c in memory until a matching Release.
func (c *Conversation) Hold() { c.hub.hold(c.ID) }

// Release gives up one hold on c.
func (c *Conversation) Release() {
	h := c.hub
	h.mu.Lock()
	defer h.mu.Unlock()
	if c.holders--; c.holders > 0 {
		return
	}
	if h.idle = append(h.idle, c); len(h.idle) > keptIdle {
		delete(h.open, h.idle[0].ID)
		h.idle = slices.Delete(h.idle, 0, 1)
	}
}

// Delete removes the conversation from the store and from memory, and tells its listeners.
func (c *Conversation) Delete(ctx context.Context) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := c.hub.Store.Delete(ctx, c.ID); err != nil {
		return err
	}
	c.loaded = false // so that opening it again fails
	c.Publish(Event{Deleted: true})
	return nil
}

// Blank returns a conversation that has not begun. It can be read, but is in no store.
func Blank() *Conversation { return &Conversation{state: Idle} }

// Store returns the store that c is in.
func (c *Conversation) Store() *store.Store { return c.hub.Store }

// About returns what lists show of c.
func (c *Conversation) About(ctx context.Context) (chat.Conversation, error) {
	return c.hub.Store.Conversation(ctx, c.ID)
}
