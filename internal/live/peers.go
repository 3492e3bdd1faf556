package live

import (
	"context"
	"encoding/json"
	"time"

	"precis/internal/chat"
)

// Order is what a client asked of a turn that another server runs.
type Order struct {
	Stop, Compact bool
	Approval      string
	Allow         bool
}

// news is what one server tells the others of a conversation. An entry is only announced, and read from the store.
type news struct {
	ID    string
	Seq   int         `json:",omitempty"`
	Event *Event      `json:",omitempty"`
	Error *chat.Error `json:",omitempty"`
	Order *Order      `json:",omitempty"`
}

func (c *Conversation) tell(n news) {
	if c.hub == nil || c.hub.Peers == nil {
		return
	}
	if n.ID = c.ID; n.Event != nil && n.Event.Error != nil {
		known := chat.Explain(n.Event.Error)
		n.Event, n.Error = nil, &chat.Error{Code: known.Code, Text: known.Text}
	}
	message, _ := json.Marshal(n) // plain data
	c.hub.Peers.Tell(string(message))
}

// Forward passes an order to the server that works on c, if that is another.
func (c *Conversation) Forward(order Order) { c.tell(news{Order: &order}) }

// Follow keeps the conversations in memory in step with the other servers, and passes their orders to obey.
// It returns when ctx ends, or with an error when the database is lost.
func (h *Hub) Follow(ctx context.Context, obey func(*Conversation, Order)) error {
	return h.Peers.Run(ctx, func(message string) {
		var n news
		if json.Unmarshal([]byte(message), &n) != nil {
			return
		}
		h.mu.Lock()
		c := h.open[n.ID]
		h.mu.Unlock()
		if c != nil && n.Order != nil {
			obey(c, *n.Order)
		} else if c != nil {
			c.hear(ctx, n)
		}
	})
}

func (c *Conversation) hear(ctx context.Context, n news) {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.loaded && n.Seq > len(c.Log()) && c.catchUp(ctx) != nil {
		time.Sleep(100 * time.Millisecond)
		_ = c.catchUp(ctx) // else the next entry, or the next use, reads it
	}
	if n.Error != nil {
		n.Event = &Event{Error: n.Error}
	}
	if n.Event != nil {
		c.loaded = c.loaded && !n.Event.Deleted
		c.mu.Lock()
		defer c.mu.Unlock()
		c.publish(n.Event)
	}
}

// Sync reads what other servers have appended.
func (c *Conversation) Sync(ctx context.Context) error {
	if c.hub.Peers == nil {
		return nil
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	return c.catchUp(ctx)
}

func (c *Conversation) catchUp(ctx context.Context) error {
	entries, err := c.hub.Store.Log(ctx, c.ID, len(c.Log()))
	c.add(entries)
	return err
}

// Claim makes this server the one that works on c, unless another is, and brings its log up to date.
// An orphan is one whose last server died at work. The caller keeps Claim and Yield from overlapping.
func (c *Conversation) Claim() (mine, orphan bool) {
	if c.hub.Peers != nil && !c.claimed {
		c.claimed, c.orphan, _ = c.hub.Peers.Claim(c.ID) // Follow reports a lost session
		if c.claimed && c.Sync(context.Background()) != nil {
			c.Yield(false, func() {})
		}
	}
	return c.hub.Peers == nil || c.claimed, c.claimed && c.orphan
}

// Yield calls last, and then gives up any claim. Unless the work is done, another server takes it over.
func (c *Conversation) Yield(done bool, last func()) {
	if c.claimed && done {
		_ = c.hub.Peers.Done(c.ID) // Follow reports a lost session
	}
	if last(); c.claimed {
		_ = c.hub.Peers.Unlock(c.ID)
	}
	c.claimed = false
}
