package live

import (
	"context"
	"sync"
)

// Claim is the answer to a server that wants to work on a conversation.
type Claim int

// The answers.
const (
	Taken  Claim = iota // another server works on it
	Mine                // this one may
	Orphan              // this one may, and the last one died at work
)

// Control is the right to decide what a conversation does next. One goroutine of a server has it at a time, and may
// keep it across writes, since no other conversation waits for it. Between servers, the claim does the same.
type Control struct {
	c     *Conversation
	mu    sync.Mutex
	claim Claim // Taken unless this server has it; it outlasts Unlock
}

// Control waits for the control of c. The caller must Unlock it.
func (c *Conversation) Control() *Control {
	c.control.mu.Lock()
	return &c.control
}

// Unlock lets the next goroutine have the control. The server keeps any claim.
func (k *Control) Unlock() { k.mu.Unlock() }

// Claim makes this server the one that works on the conversation, unless another is, and brings its log up to date.
// The claim lasts until Finish or Abandon.
func (k *Control) Claim() Claim {
	if k.claim != Taken {
		return k.claim
	}
	k.claim = k.c.hub.peers.claim(k.c.ID)
	if k.claim != Taken && k.c.Sync(context.Background()) != nil {
		k.Abandon()
	}
	return k.claim
}

// Finish gives up any claim, and says that its work is done. The farewell is published just before: by then no
// server finds the conversation busy, and no other can yet have begun new work that the farewell would seem to end.
func (k *Control) Finish(farewell ...Event) {
	if k.claim != Taken {
		k.c.hub.peers.done(k.c.ID)
	}
	k.Abandon(farewell...)
}

// Abandon is Finish for work that is not done, which another server then takes over.
func (k *Control) Abandon(farewell ...Event) {
	for _, e := range farewell {
		k.c.Publish(e)
	}
	if k.claim != Taken {
		k.c.hub.peers.unlock(k.c.ID)
	}
	k.claim = Taken
}
