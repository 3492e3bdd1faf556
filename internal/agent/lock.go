package agent

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
)

var errBusy = chat.Errorf(chat.CodeBusy, "A turn is still running. Wait for it, or stop it.")

// lockedConversation holds a conversation's control while its next work is chosen. Only through one does a worker start or
// retire, so whether there is a worker cannot change behind its back.
type lockedConversation struct {
	agent   *Agent
	c       *live.Conversation
	control *live.Control
}

// lock waits for the control of c. The caller must close the result.
func (a *Agent) lock(c *live.Conversation) *lockedConversation {
	return &lockedConversation{agent: a, c: c, control: c.Control()}
}

// close gives up a claim that led to no work, and then the control.
func (l *lockedConversation) unlock() {
	defer l.control.Unlock()
	if !l.hasWorker() {
		l.releaseClaim()
	}
}

// releaseClaim gives up the claim. A server that is stopping leaves its work to another.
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

// free reports whether no server has work in the conversation, and if so claims it. If a server died at work there,
// it takes that work over, and so the conversation is not free.
func (l *lockedConversation) tryClaim() bool {
	if l.hasWorker() {
		return false
	}
	claim := l.control.Claim()
	if claim == live.Orphan {
		l.takeOver()
	}
	return claim == live.Mine
}

func (l *lockedConversation) takeOver() {
	answer := false
	if chat.Unfinished(l.c.Path()) {
		err := dropBroken(context.Background(), l.c)
		answer = err == nil // else the user can still retry
	}
	l.start(pending{answer: answer})
}

// resume starts a worker for the messages that wait, unless some server has one.
func (l *lockedConversation) resume() {
	if len(chat.Waiting(l.c.Log())) > 0 && l.tryClaim() {
		l.start(pending{})
	}
}

// start gives a free conversation a worker. With no orders, it answers what waits and publishes the gauge.
func (l *lockedConversation) start(first pending) {
	if !l.agent.startWorker(l.c, first) {
		return
	}
	state := live.Thinking
	if first.compact != nil {
		state = live.Compacting
	}
	l.c.Publish(live.Event{State: state}) // the worker waits for the control, so this comes before all its news
}

// whenIdle runs change if c has no work, and starts a worker with the orders that it returns.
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
