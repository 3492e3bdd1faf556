package live

import (
	"context"
	"time"

	"precis/internal/chat"
)

// retryPause is the wait before a second try at reading an announced entry, in which a pool replaces a dead connection.
const retryPause = 100 * time.Millisecond

// Order is what a client asks of a turn that is running.
type Order struct {
	Stop, Compact bool
	Approval      string // the id of the question that Allow answers
	Allow         bool
}

// news is what one server tells the others of a conversation. An entry is only announced, and read from the store.
type news struct {
	ID    string
	Seq   int         `json:",omitempty"`
	Event *Event      `json:",omitempty"`
	Error *chat.Error `json:",omitempty"` // in place of an event whose error JSON cannot carry
	Order *Order      `json:",omitempty"`
}

func newsOf(id string, e *Event) news {
	if e.Error == nil {
		return news{ID: id, Event: e}
	}
	known := chat.Explain(e.Error)
	return news{ID: id, Error: &chat.Error{Code: known.Code, Text: known.Text}}
}

// Forward passes an order to the server that works on a conversation, if that is another.
func (h *Hub) Forward(id string, order Order) { h.peers.tell(news{ID: id, Order: &order}) }

// Orphans lists the conversations whose server died at work.
func (h *Hub) Orphans(ctx context.Context) ([]string, error) { return h.peers.orphans(ctx) }

// Follow keeps the conversations in memory in step with any other servers. It passes their orders to obey, and calls
// look whenever it is time to look for what they have left or changed without a word.
// It returns when ctx ends, or with an error when the database is lost.
func (h *Hub) Follow(ctx context.Context, obey func(id string, order Order), look func()) error {
	hear := func(n news) {
		if n.Order != nil {
			obey(n.ID, *n.Order)
		} else {
			h.hear(ctx, n)
		}
	}
	return h.peers.run(ctx, hear, look)
}

// hear takes one piece of news. All conversations' news comes in one line, so it waits for no load and no write.
func (h *Hub) hear(ctx context.Context, n news) {
	c := h.hold(n.ID) // so that an idle one is weighed again afterwards, and a deleted one is forgotten
	defer c.Release()
	if c.admit(n) {
		c.apply(ctx, n)
	}
}

// admit reports whether n is to be applied now. During a load, it keeps n for the end of that.
func (c *Conversation) admit(n news) bool {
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

func (c *Conversation) apply(ctx context.Context, n news) {
	if n.Seq > len(c.Log()) && c.catchUp(ctx) != nil {
		time.Sleep(retryPause)
		_ = c.catchUp(ctx) // else the next entry, or the next use, reads it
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

// Sync reads what other servers have appended.
func (c *Conversation) Sync(ctx context.Context) error {
	entries, err := c.hub.peers.missed(ctx, c.ID, len(c.Log()))
	c.add(entries)
	return err
}
