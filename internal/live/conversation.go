package live

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/store"
)

// backlog is how many events a listener may fall behind before it is dropped.
const backlog = 1024

// Conversation is a log in memory with its listeners. It is safe for concurrent use.
type Conversation struct {
	ID      string
	hub     *Hub
	holders int // guarded by the hub's mutex

	writing sync.Mutex // held across a write to disk, so that readers need not wait for one
	loaded  bool

	claimed, orphan bool // guarded by whoever calls Claim

	mu              sync.Mutex
	log             []chat.Entry
	state           State
	text, reasoning strings.Builder
	approval        *Approval
	gauge           *Gauge
	listeners       map[chan *Event]bool
}

func (c *Conversation) load(ctx context.Context) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.loaded && c.hub.Peers == nil {
		return nil
	} else if c.loaded {
		return c.catchUp(ctx)
	}
	if _, err := c.hub.Store.Conversation(ctx, c.ID); err != nil {
		return err
	}
	log, err := c.hub.Store.Log(ctx, c.ID, 0)
	busy := false
	if err == nil && c.hub.Peers != nil {
		busy, err = c.hub.Store.Busy(ctx, c.ID)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if busy {
		c.state = Thinking
	}
	c.log, c.loaded = log, err == nil
	return err
}

// Log returns every entry so far. The caller must not change them.
func (c *Conversation) Log() []chat.Entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.log)
}

// Path returns the active branch: the one that ends at the newest entry.
func (c *Conversation) Path() []chat.Entry {
	log := c.Log()
	return chat.Path(log, len(log))
}

// Append stores entries at the end of the active branch, all or none, and then tells the listeners.
func (c *Conversation) Append(ctx context.Context, entries ...chat.Entry) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	for {
		if _, err := c.write(ctx, len(c.Log()), entries); !errors.Is(err, store.ErrBehind) {
			return err
		}
	}
}

// AppendAt is Append if the log still has so many entries, and else fails with store.ErrBehind.
func (c *Conversation) AppendAt(ctx context.Context, length int, entries ...chat.Entry) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if len(c.Log()) != length {
		return store.ErrBehind
	}
	_, err := c.write(ctx, length, entries)
	return err
}

// Branch is a conversation as seen from one of its leaves, which need not be the newest entry.
// It is for one goroutine at a time.
type Branch struct {
	*Conversation
	Leaf int
}

// Path returns the entries up to the leaf.
func (b *Branch) Path() []chat.Entry { return chat.Path(b.Log(), b.Leaf) }

// Append stores entries after the leaf, and moves the leaf to the last of them.
func (b *Branch) Append(ctx context.Context, entries ...chat.Entry) error {
	b.writing.Lock()
	defer b.writing.Unlock()
	leaf, err := b.write(ctx, b.Leaf, entries)
	for errors.Is(err, store.ErrBehind) {
		leaf, err = b.write(ctx, b.Leaf, entries)
	}
	if err == nil {
		b.Leaf = leaf
	}
	return err
}

// write numbers and stores entries after parent, and returns the number of the last.
// If another server came first, it reads what that one appended and fails with store.ErrBehind.
func (c *Conversation) write(ctx context.Context, parent int, entries []chat.Entry) (int, error) {
	entries = slices.Clone(entries)
	seq, now := len(c.Log()), time.Now().UTC().Truncate(time.Millisecond)
	for i := range entries {
		seq++
		entries[i].Seq, entries[i].Parent, entries[i].At = seq, parent, now
		parent = seq
	}
	if err := c.hub.Store.Append(ctx, c.ID, entries); errors.Is(err, store.ErrBehind) {
		return 0, cmp.Or(c.catchUp(context.WithoutCancel(ctx)), err)
	} else if err != nil {
		return 0, err
	}
	c.add(entries)
	c.tell(news{Seq: seq})
	return parent, nil
}

// add puts stored entries in memory, and tells the listeners.
func (c *Conversation) add(entries []chat.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = append(c.log, entries...)
	for i := range entries {
		c.publish(&Event{Entry: &entries[i]})
	}
}

// Publish tells the listeners of e. It never blocks: a listener that has fallen behind is dropped,
// and can catch up from the log.
func (c *Conversation) Publish(e Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.State == "" || e.State != c.state {
		c.publish(&e)
		c.tell(news{Event: &e})
	}
}

func (c *Conversation) publish(e *Event) {
	c.note(e)
	for listener := range c.listeners {
		select {
		case listener <- e:
		default:
			delete(c.listeners, listener)
			close(listener)
		}
	}
}

// note keeps what a listener who comes later must be told.
func (c *Conversation) note(e *Event) {
	switch {
	case e.Delta != nil:
		c.text.WriteString(e.Delta.Text)
		c.reasoning.WriteString(e.Delta.Reasoning)
	case e.Gauge != nil:
		c.gauge = e.Gauge
	case e.Approval != nil && e.Approval.ID != "":
		c.approval = e.Approval
	case e.Approval != nil:
		c.approval = nil
	case e.State != "":
		c.state = e.State
	}
	if e.EndsReply() {
		c.text.Reset()
		c.reasoning.Reset()
	}
}

// EndsReply reports whether the reply that was arriving, if any, is over.
func (e *Event) EndsReply() bool {
	return e.State != "" || e.Entry != nil && e.Entry.Kind == chat.KindMessage
}

// Snapshot returns the conversation as it is now.
func (c *Conversation) Snapshot() Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.snapshot()
}

func (c *Conversation) snapshot() Snapshot {
	return Snapshot{
		Log: slices.Clip(c.log), Path: chat.Path(c.log, len(c.log)), State: c.state,
		Text: c.text.String(), Reasoning: c.reasoning.String(), Approval: c.approval, Gauge: c.gauge,
	}
}

// Listen returns a snapshot and every event after it. The channel is closed if the listener falls behind.
// The caller must call stop.
func (c *Conversation) Listen() (_ Snapshot, _ <-chan *Event, stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.listeners == nil {
		c.listeners = map[chan *Event]bool{}
	}
	events := make(chan *Event, backlog)
	c.listeners[events] = true
	return c.snapshot(), events, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.listeners, events)
	}
}
