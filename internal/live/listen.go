package live

import (
	"cmp"
	"slices"

	"precis/internal/chat"
)

// backlog is how many events a listener may fall behind before it is dropped: some seconds of a fast reply.
const backlog = 1024

// Publish tells the listeners of e, on every server. It never blocks: a listener that has fallen behind is dropped,
// and can catch up from the log.
func (c *Conversation) Publish(e Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.State == c.state {
		return // nothing has changed
	}
	c.publish(&e)
	c.hub.peers.broadcast(messageFor(c.ID, &e))
}

// publish tells this server's listeners. The caller holds mu.
func (c *Conversation) publish(e *Event) {
	c.record(e)
	for listener := range c.listeners {
		select {
		case listener <- e:
		default:
			delete(c.listeners, listener)
			close(listener)
		}
	}
}

// record keeps the state that a later listener gets in its snapshot.
func (c *Conversation) record(e *Event) {
	switch {
	case e.Delta != nil:
		c.text.WriteString(e.Delta.Text)
		c.reasoning.WriteString(e.Delta.Reasoning)
		c.continues = cmp.Or(e.Delta.Continues, c.continues)
		if p := e.Delta.Progress; p != nil && p.Part > 0 { // other news is soon replaced
			c.progress = p
		}
	case e.Gauge != nil:
		c.gauge = e.Gauge
	case e.Approval != nil && e.Approval.ID != "":
		c.approval = e.Approval
	case e.Approval != nil:
		c.approval = nil
	case e.State == Idle:
		c.state = Idle
		c.gauge = nil // it holds a whole system prompt and tools, and will be stale by the next turn
	case e.State != "":
		c.state = e.State
	case e.Deleted:
		c.stage = deleted
	}
	if e.Entry != nil && e.Entry.Kind == chat.KindNotes {
		c.progress = nil
	}
	if e.EndsReply() && (e.Entry != nil || e.State == Idle) { // it outlasts the making of room for that reply
		c.continues = 0
	}
	if e.EndsReply() {
		c.text.Reset()
		c.reasoning.Reset()
		c.progress = nil
	}
}

// Snapshot returns the conversation as it is now.
func (c *Conversation) Snapshot() Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.snapshot()
}

func (c *Conversation) snapshot() Snapshot {
	return Snapshot{
		Log:     slices.Clip(c.log),
		Deleted: c.stage == deleted,
		Activity: Activity{
			State:     c.state,
			Text:      c.text.String(),
			Reasoning: c.reasoning.String(),
			Continues: c.continues,
			Progress:  c.progress,
			Approval:  c.approval,
			Gauge:     c.gauge,
		},
	}
}

// Listen returns a snapshot and every event after it. The channel is closed if the listener falls behind.
// The caller must call stop.
func (c *Conversation) Listen() (_ Snapshot, _ <-chan *Event, stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	events := make(chan *Event, backlog)
	c.listeners[events] = true
	return c.snapshot(), events, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.listeners, events)
	}
}
