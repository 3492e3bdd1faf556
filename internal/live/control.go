package live

import (
	"context"
	"sync"
)

// Claim is the result of trying to take a conversation's lock across servers.
type Claim int

// The results.
const (
	Taken  Claim = iota // another server works on it
	Mine                // this one may
	Orphan              // this one may, and the last one crashed during a turn
)

// Control is the lock for deciding what a conversation does next. It may be held across writes, since no other
// conversation waits for it. Its mutex excludes other goroutines, and its claim excludes other servers.
type Control struct {
	c     *Conversation
	mu    sync.Mutex
	claim Claim // Taken unless this server has it; it outlasts Unlock
}

// Control locks c's Control. The caller must Unlock it.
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

// Finish gives up any claim, and says that its work is done. It publishes lastEvents just before unlocking: by then no
// server finds the conversation busy, and no other can have begun new work that those events would seem to end.
func (k *Control) Finish(lastEvents ...Event) {
	if k.claim != Taken {
		k.c.hub.peers.done(k.c.ID)
	}
	k.Abandon(lastEvents...)
}

// Abandon is Finish for work that is not done, which another server then takes over.
func (k *Control) Abandon(lastEvents ...Event) {
	for _, e := range lastEvents {
		k.c.Publish(e)
	}
	if k.claim != Taken {
		k.c.hub.peers.unlock(k.c.ID)
	}
	k.claim = Taken
}
