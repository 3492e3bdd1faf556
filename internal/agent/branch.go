package agent

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
)

// fork starts a branch after parent with entries. The conversation's settings and setup go with it.
func fork(ctx context.Context, c *live.Conversation, parent int, entries ...chat.Entry) error {
	var carried []chat.Entry
	for _, e := range c.Path() {
		if e.Seq > parent && (e.Kind == chat.KindSettings || e.Kind == chat.KindSetup) {
			carried = append(carried, e)
		}
	}
	return (&live.Branch{Conversation: c, Leaf: parent}).Append(ctx, append(carried, entries...)...)
}

// idle runs change while c has no work, and then has its worker take the assignment.
func (a *Agent) idle(c *live.Conversation, change func() error, assign func(*worker)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.settle(c)
	if !a.free(c) {
		return errBusy
	}
	err := change()
	if err == nil {
		a.wake(c, assign)
	}
	return err
}

// Regenerate has the request before the entry numbered seq answered again, on a new branch. A seq of 0 means the last.
func (a *Agent) Regenerate(ctx context.Context, c *live.Conversation, seq int) error {
	return a.idle(c, func() error {
		path, parent := c.Path(), 0
		for i, asked := 0, false; i < len(path) && (seq == 0 || path[i].Seq <= seq); i++ {
			if e := &path[i]; e.Kind == chat.KindMessage {
				asked = e.Message.IsRequest()
			}
			if asked {
				parent = path[i].Seq // with the room that was made for it
			}
		}
		if parent == 0 || seq != 0 && chat.Find(path, seq) == nil {
			return chat.Errorf(chat.CodeNotFound, "This branch has no such reply to regenerate.")
		}
		return fork(ctx, c, parent, chat.Entry{Kind: chat.KindBranch})
	}, func(w *worker) { w.answer = true })
}

// Continue has the model go on with its last reply. The longer reply is a new branch.
func (a *Agent) Continue(c *live.Conversation) error {
	var last *chat.Entry
	return a.idle(c, func() error {
		if last = chat.LastMessage(c.Path()); last == nil || last.Message.Role != chat.Assistant || last.Message.Text == "" || last.Message.Calls != nil {
			return chat.Errorf(chat.CodeBadRequest, "Only a reply in words, at the end of the thread, can be continued.")
		}
		return nil
	}, func(w *worker) { w.answer, w.resumed = true, last })
}

// Switch makes the newest branch through the entry numbered seq the active one.
func (a *Agent) Switch(ctx context.Context, c *live.Conversation, seq int) error {
	return a.idle(c, func() error {
		log := c.Log()
		if seq < 1 || seq > len(log) {
			return chat.Errorf(chat.CodeNotFound, "This conversation has no entry #%d.", seq)
		}
		return (&live.Branch{Conversation: c, Leaf: chat.Leaf(log, seq)}).Append(ctx, chat.Entry{Kind: chat.KindBranch})
	}, func(*worker) {})
}

// Delete ends c's work and removes it.
func (a *Agent) Delete(ctx context.Context, c *live.Conversation) error {
	a.Stop(c)
	a.Builder.Forget(c.ID)
	return c.Delete(ctx)
}
