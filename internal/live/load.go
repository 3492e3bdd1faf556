package live

import (
	"context"
	"unsafe"

	"precis/internal/chat"
)

// load brings the log into memory, or up to date if it is there.
func (c *Conversation) load(ctx context.Context) error {
	if c.is(loaded) {
		return c.Sync(ctx)
	}
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.is(loaded) { // by whoever had the lock
		return c.Sync(ctx)
	}
	before := c.enter(loading)
	if err := c.read(ctx); err != nil {
		c.enter(before)
		return err
	}
	for early := c.finishLoading(); early != nil; early = c.finishLoading() {
		for _, n := range early {
			c.apply(ctx, n)
		}
	}
	return nil
}

func (c *Conversation) read(ctx context.Context) error {
	if _, err := c.hub.store.Conversation(ctx, c.ID); err != nil {
		return err
	}
	log, err := c.hub.store.Log(ctx, c.ID, 0)
	if err != nil {
		return err
	}
	busy, err := c.hub.peers.busy(ctx, c.ID)
	if err != nil {
		return err
	}
	size := 0
	for i := range log {
		size += sizeOf(&log[i])
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.log = log
	c.size = size
	if busy {
		c.state = Thinking
	}
	return nil
}

// finishLoading returns the messages that came during the load. Once there is none, the conversation is loaded.
func (c *Conversation) finishLoading() []peerMessage {
	c.mu.Lock()
	defer c.mu.Unlock()
	early := c.early
	c.early = nil
	if early == nil && c.stage == loading {
		c.stage = loaded
	}
	return early
}

func (c *Conversation) is(s stage) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.stage == s
}

func (c *Conversation) enter(s stage) (before stage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	before = c.stage
	c.stage = s
	c.early = nil
	return before
}

// sizeOf returns about how many bytes e holds. It counts all that can be large.
func sizeOf(e *chat.Entry) int {
	size := int(unsafe.Sizeof(*e)) + len(e.Key) + len(e.Chain) + len(e.Settings) + len(e.Note) + len(e.Patterns)
	size += len(e.Clips) * int(unsafe.Sizeof(chat.Clip{}))
	for _, passage := range e.Passages {
		size += len(passage.Text)
	}
	if e.Message != nil {
		size += sizeOfMessage(e.Message)
	}
	if e.Response != nil {
		size += len(e.Response.Key)
		if system := e.Response.System; system != nil {
			size += len(*system)
		}
	}
	if e.Mask != nil {
		size += len(e.Mask.Ledger)
		for _, masked := range e.Mask.Masked {
			size += int(unsafe.Sizeof(masked)) + len(masked.Findings)
		}
	}
	if e.Compaction != nil {
		size += len(e.Compaction.Summary) + len(e.Compaction.Ledger) + len(e.Compaction.Standing)
		for _, s := range e.Compaction.Statements {
			size += int(unsafe.Sizeof(s)) + len(s.Text)
		}
	}
	if e.Offer != nil {
		for _, tool := range e.Offer.Tools {
			size += int(unsafe.Sizeof(tool)) + len(tool.Name) + len(tool.Text)
		}
		for _, name := range e.Offer.Names {
			size += int(unsafe.Sizeof(name)) + len(name)
		}
	}
	if e.Setup != nil {
		size += len(e.Setup.System) + len(e.Setup.Tools)
	}
	return size
}

func sizeOfMessage(m *chat.Message) int {
	size := int(unsafe.Sizeof(*m)) + len(m.Text) + len(m.Reasoning) + len(m.Blocks) + len(m.Details) + len(m.Items)
	size += len(m.Name) + len(m.CallID) + len(m.Tool)
	for _, call := range m.Calls {
		size += int(unsafe.Sizeof(call)) + len(call.ID) + len(call.Name) + len(call.Arguments)
	}
	for _, media := range m.Media {
		size += len(media)
	}
	return size
}
