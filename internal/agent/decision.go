package agent

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
)

var errBusy = chat.Errorf(chat.CodeBusy, "A turn is still running. Wait for it, or stop it.")

// decision holds a conversation's control while its next work is chosen. Only through one does a worker start or
// retire, so whether there is a worker cannot change behind its back.
type decision struct {
	agent   *Agent
	c       *live.Conversation
	control *live.Control
}

// decide waits for the control of c. The caller must close the result.
func (a *Agent) decide(c *live.Conversation) *decision {
	return &decision{agent: a, c: c, control: c.Control()}
}

// close gives up a claim that led to no work, and then the control.
func (d *decision) close() {
	defer d.control.Unlock()
	if !d.working() {
		d.yield()
	}
}

// yield gives up the claim. A server that is stopping leaves its work to another.
func (d *decision) yield(farewell ...live.Event) {
	if d.agent.closed() {
		d.control.Abandon(farewell...)
	} else {
		d.control.Finish(farewell...)
	}
}

// working reports whether the conversation has a worker on this server.
func (d *decision) working() bool {
	d.agent.mu.Lock()
	defer d.agent.mu.Unlock()
	return d.agent.workers[d.c.ID] != nil
}

// free reports whether no server has work in the conversation, and if so claims it. If a server died at work there,
// it takes that work over, and so the conversation is not free.
func (d *decision) free() bool {
	if d.working() {
		return false
	}
	claim := d.control.Claim()
	if claim == live.Orphan {
		d.takeOver()
	}
	return claim == live.Mine
}

func (d *decision) takeOver() {
	answer := false
	if chat.Unfinished(d.c.Path()) {
		err := dropBroken(context.Background(), d.c)
		answer = err == nil // else the user can still retry
	}
	d.start(orders{answer: answer})
}

// resume starts a worker for the messages that wait, unless some server has one.
func (d *decision) resume() {
	if len(chat.Waiting(d.c.Log())) > 0 && d.free() {
		d.start(orders{})
	}
}

// start gives a free conversation a worker. With no orders, it answers what waits and publishes the gauge.
func (d *decision) start(first orders) {
	if !d.agent.hire(d.c, first) {
		return
	}
	state := live.Thinking
	if first.compact != nil {
		state = live.Compacting
	}
	d.c.Publish(live.Event{State: state}) // the worker waits for the control, so this comes before all its news
}

// whenFree runs change if c has no work, and starts a worker with the orders that it returns.
func (a *Agent) whenFree(c *live.Conversation, change func() (orders, error)) error {
	d := a.decide(c)
	defer d.close()
	if !d.free() {
		return errBusy
	}
	first, err := change()
	if err == nil {
		d.start(first)
	}
	return err
}
