package live

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/live/frame"
	"precis/internal/store"
)

// ErrBehind says that the log has grown since the caller read it. Nothing was stored.
var ErrBehind = store.ErrBehind

// Conversation is a log in memory with its listeners. It is safe for concurrent use.
//
// Its locks are its own, and are taken in this order: control, writing, mu. Only mu is needed to read or to listen,
// and it is never held across I/O.
type Conversation struct {
	ID  string
	hub *Hub

	control Control
	writing sync.Mutex // held across a load, a write or a deletion

	mu        sync.Mutex
	stage     stage
	early     []peerMessage // what other servers sent while it was loading
	log       []chat.Entry
	size      int // about the bytes that the log holds
	listeners map[chan *Event]bool

	state           State
	text, reasoning strings.Builder
	continues       int
	progress        *Progress
	approval        *Approval
	gauge           *frame.Gauge
}

// stage says whether a conversation's log is in memory.
type stage int

const (
	unloaded stage = iota
	loading
	loaded
	deleted
)

func newConversation(id string, hub *Hub) *Conversation {
	c := &Conversation{ID: id, hub: hub, state: Idle, listeners: map[chan *Event]bool{}}
	c.control.c = c
	return c
}

// Blank returns a conversation that has not begun. It is in no store, and can only be read.
func Blank() *Conversation { return newConversation("", nil) }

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
		length := len(c.Log())
		err := c.write(ctx, numbered(entries, length, length))
		if !errors.Is(err, ErrBehind) {
			return err
		}
	}
}

// AppendAt is Append if the log still has so many entries, and else fails with ErrBehind.
func (c *Conversation) AppendAt(ctx context.Context, length int, entries ...chat.Entry) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if len(c.Log()) != length {
		return ErrBehind
	}
	return c.write(ctx, numbered(entries, length, length))
}

// numbered returns a copy of entries as the next of a log of that length, on the branch that ends at parent.
func numbered(entries []chat.Entry, length, parent int) []chat.Entry {
	entries = slices.Clone(entries)
	now := time.Now().UTC().Truncate(time.Millisecond) // as exact as the store keeps it
	for i := range entries {
		e := &entries[i]
		e.Seq = length + i + 1
		e.Parent = parent
		e.At = now
		parent = e.Seq
	}
	return entries
}

// write stores numbered entries. If another server came first, it reads what that one appended and fails with
// ErrBehind.
func (c *Conversation) write(ctx context.Context, entries []chat.Entry) error {
	err := c.hub.store.Append(ctx, c.ID, entries)
	if errors.Is(err, ErrBehind) {
		if err := c.catchUp(context.WithoutCancel(ctx)); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	c.add(entries)
	c.hub.peers.broadcast(peerMessage{ID: c.ID, Seq: len(c.Log())})
	return nil
}

// catchUp reads the entries that the store has and memory lacks.
func (c *Conversation) catchUp(ctx context.Context) error {
	entries, err := c.hub.store.Log(ctx, c.ID, len(c.Log()))
	c.add(entries)
	return err
}

// add puts stored entries in memory, and tells the listeners. Those that are there already are skipped, so a
// write and a catch-up may overlap.
func (c *Conversation) add(entries []chat.Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for i := range entries {
		e := &entries[i]
		if e.Seq == len(c.log)+1 {
			c.log = append(c.log, *e)
			c.size += sizeOf(e)
			c.publish(&Event{Entry: e})
		}
	}
}
