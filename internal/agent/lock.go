package agent

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
)

var errBusy = chat.Errorf(chat.CodeBusy, "A turn is still running. Wait for it, or stop it.")

// lockedConversation is a conversation whose lock is held. A worker starts and ends only under that lock, so whether
// the conversation has one cannot change meanwhile.
type lockedConversation struct {
	agent   *Agent
	c       *live.Conversation
	control *live.Control
}

// lock waits for the lock of c. The caller must unlock the result.
func (a *Agent) lock(c *live.Conversation) *lockedConversation {
	return &lockedConversation{agent: a, c: c, control: c.Control()}
}

// unlock releases the lock, and the claim too unless there is a worker.
func (l *lockedConversation) unlock() {
	defer l.control.Unlock()
	if !l.hasWorker() {
		l.releaseClaim()
	}
}

// releaseClaim releases the claim, and publishes the last events. A server that is shutting down leaves the
// conversation as an orphan, for another to take over.
func (l *lockedConversation) releaseClaim(last ...live.Event) {
	if l.agent.closed() {
		l.control.Abandon(last...)
	} else {
		l.control.Finish(last...)
	}
}

// hasWorker reports whether the conversation has a worker on this server.
func (l *lockedConversation) hasWorker() bool {
	l.agent.mu.Lock()
	defer l.agent.mu.Unlock()
	return l.agent.workers[l.c.ID] != nil
}

// tryClaim claims the conversation, and reports whether it could: no server has a worker in it. It recovers any reply
// that a crash cut off. For an orphan it restarts the unfinished turn, and reports false.
func (l *lockedConversation) tryClaim() bool {
	if l.hasWorker() {
		return false
	}
	claim := l.control.Claim()
	if claim != live.Taken {
		l.agent.warnUnrecovered(l.recoverReply(l.agent.ctx))
	}
	if claim == live.Orphan {
		l.takeOver()
	}
	return claim == live.Mine
}

// takeOver starts a worker where a server has left off, which answers again if the last turn was cut off.
func (l *lockedConversation) takeOver() {
	answer := false
	if chat.Unfinished(l.c.Path()) {
		err := dropBroken(context.Background(), l.c)
		answer = err == nil // else the user can still retry
	}
	l.start(pending{answer: answer})
}

// resume starts a worker for the queued messages, unless some server has one.
func (l *lockedConversation) resume() {
	if len(chat.Waiting(l.c.Log())) > 0 && l.tryClaim() {
		l.start(pending{})
	}
}

// start starts a worker in a claimed conversation. With nothing pending, it answers the queued messages and publishes
// the gauge.
func (l *lockedConversation) start(first pending) {
	if !l.agent.startWorker(l.c, first) {
		return
	}
	state := live.Thinking
	if first.compact != nil {
		state = live.Compacting
	}
	l.c.Publish(live.Event{State: state}) // the worker waits for the lock, so this precedes all its events
}

// whenIdle runs change under the lock, and starts a worker for the work that it returns. It fails with errBusy if c has
// a worker.
func (a *Agent) whenIdle(c *live.Conversation, change func() (pending, error)) error {
	l := a.lock(c)
	defer l.unlock()
	if !l.tryClaim() {
		return errBusy
	}
	first, err := change()
	if err == nil {
		l.start(first)
	}
	return err
}
