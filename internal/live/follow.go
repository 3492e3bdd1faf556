package live

import (
	"context"
	"slices"
	"time"

	"precis/internal/chat"
)

// retryPause is the wait before one retry of reading an announced entry. The pool replaces a dead connection meanwhile.
const retryPause = 100 * time.Millisecond

// Order is what a client asks of a turn that is running.
type Order struct {
	Stop, Compact bool
	Approval      string // the id of the question that Allow answers
	Allow         bool
}

// peerMessage is what one server sends the others about a conversation. Of a new entry it has only the number.
type peerMessage struct {
	ID    string
	Seq   int         `json:",omitempty"`
	Event *Event      `json:",omitempty"`
	Error *chat.Error `json:",omitempty"` // in place of an event whose error JSON cannot carry
	Order *Order      `json:",omitempty"`
}

func messageFor(id string, e *Event) peerMessage {
	if e.Error == nil {
		return peerMessage{ID: id, Event: e}
	}
	known := chat.Explain(e.Error)
	return peerMessage{ID: id, Error: &chat.Error{Code: known.Code, Text: known.Text}}
}

// Forward passes an order to the server that works on a conversation, if that is another.
func (h *Hub) Forward(id string, order Order) { h.peers.broadcast(peerMessage{ID: id, Order: &order}) }

// Orphans lists the conversations whose server crashed during a turn.
func (h *Hub) Orphans(ctx context.Context) ([]string, error) { return h.peers.orphans(ctx) }

// Follow keeps the conversations in memory in step with any other servers. It passes their orders to handleOrder,
// and calls poll regularly, to look for what they do not announce, such as work that a crash has left.
// It returns when ctx ends, or with an error when the database is lost.
func (h *Hub) Follow(ctx context.Context, handleOrder func(id string, order Order), poll func()) error {
	receive := func(n peerMessage) {
		if n.Order != nil {
			handleOrder(n.ID, *n.Order)
		} else {
			h.receive(ctx, n)
		}
	}
	return h.peers.run(ctx, receive, poll)
}

// receive applies one message. One goroutine does so for all conversations, so it must not wait for a load or a write.
func (h *Hub) receive(ctx context.Context, n peerMessage) {
	c := h.hold(n.ID) // so that an idle one is measured again afterwards, and a deleted one is forgotten
	defer c.Release()
	if n.Event != nil && n.Event.Unquoted {
		h.forget(n.ID)
	}
	if c.admit(n) {
		c.apply(ctx, n)
	}
}

// admit reports whether n is to be applied now. During a load, it keeps n for the end of that.
func (c *Conversation) admit(n peerMessage) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch c.stage {
	case loading:
		c.early = append(c.early, n)
		return false
	case unloaded:
		return n.Event != nil && n.Event.Deleted // a load will read all else that lasts
	}
	return true
}

func (c *Conversation) apply(ctx context.Context, n peerMessage) {
	if n.Seq > len(c.Log()) && c.catchUp(ctx) != nil {
		time.Sleep(retryPause)
		_ = c.catchUp(ctx) // else the next entry, or the next use, reads it
	}
	if n.Event != nil && n.Event.Unquoted && c.reread(ctx) != nil {
		time.Sleep(retryPause)
		_ = c.reread(ctx) // nothing more can be done while the database is away, and losing it empties the hub
	}
	if n.Error != nil {
		n.Event = &Event{Error: n.Error}
	}
	if n.Event != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.publish(n.Event)
	}
}

// Unquoted has every server drop what it holds of a conversation whose stored entries have lost quotations.
func (h *Hub) Unquoted(ctx context.Context, id string) {
	n := peerMessage{ID: id, Event: &Event{Unquoted: true}}
	h.receive(ctx, n)
	h.peers.broadcast(n)
}

// reread replaces the entries in memory by the stored ones. Readers of the old ones keep those.
func (c *Conversation) reread(ctx context.Context) error {
	stored, err := c.hub.store.Log(ctx, c.ID, 0)
	if err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = slices.Clone(c.log)
	copy(c.log, stored)
	return nil
}

// Sync reads what other servers have appended.
func (c *Conversation) Sync(ctx context.Context) error {
	entries, err := c.hub.peers.missed(ctx, c.ID, len(c.Log()))
	c.add(entries)
	return err
}
