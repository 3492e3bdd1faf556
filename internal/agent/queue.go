package agent

import (
	"context"
	"errors"
	"slices"

	"precis/internal/chat"
	"precis/internal/live"
)

// queue stores a request and its files, to be answered after the work that is under way.
func (l *lockedConversation) queue(ctx context.Context, length int, entries []chat.Entry) error {
	if err := l.c.AppendAt(ctx, length, chat.Queue(entries)...); err != nil {
		return err
	}
	l.resume() // another server may have finished that work meanwhile
	return nil
}

// dequeue moves the oldest queued message into the thread, and reports whether it did.
func (w *worker) dequeue(ctx context.Context) (moved bool) {
	oldest := func(waiting []chat.Queued) []chat.Entry { return waiting[0].Messages() }
	w.report(w.agent.recoverPanic(ctx, func(ctx context.Context) (err error) {
		moved, err = changeQueue(ctx, w.c, oldest)
		return err
	}))
	return moved
}

// Withdraw takes the queued message with the entry numbered seq out of the queue. The model never gets it.
func (a *Agent) Withdraw(ctx context.Context, c *live.Conversation, seq int) error {
	withdrawn, err := changeQueue(ctx, c, func(waiting []chat.Queued) []chat.Entry {
		if !slices.ContainsFunc(waiting, func(q chat.Queued) bool { return chat.Find(q, seq) != nil }) {
			return nil
		}
		return []chat.Entry{{Kind: chat.KindUndo, Target: seq}}
	})
	if err == nil && !withdrawn {
		return chat.Errorf(chat.CodeBadRequest,
			"That message is no longer waiting. If it is being answered, stop the reply and edit the message.")
	}
	return err
}

// changeQueue appends what change makes of the waiting messages, if there are any, and reports whether that was
// something. It asks again if the log has grown meanwhile, so that no message is both withdrawn and answered.
func changeQueue(ctx context.Context, c *live.Conversation, change func([]chat.Queued) []chat.Entry) (bool, error) {
	for {
		log := c.Log()
		var entries []chat.Entry
		if waiting := chat.Waiting(log); len(waiting) > 0 {
			entries = change(waiting)
		}
		if entries == nil {
			return false, nil
		}
		if err := c.AppendAt(ctx, len(log), entries...); !errors.Is(err, live.ErrBehind) {
			return err == nil, err
		}
	}
}

// Resume goes on with a reading that broke off. If messages were still queued when a server last stopped, it finishes
// the turn that they waited for, and then answers them.
func (a *Agent) Resume(c *live.Conversation) {
	if !chat.Proxied(c.Log()) && readingBrokeOff(c.Path()) {
		_ = a.Retry(a.ctx, c) // it is refused while the reading is still under way
	}
	if len(chat.Waiting(c.Log())) == 0 {
		return // without waiting for the lock
	}
	l := a.lock(c)
	defer l.unlock()
	if l.tryClaim() && len(chat.Waiting(c.Log())) > 0 {
		l.takeOver()
	}
}
