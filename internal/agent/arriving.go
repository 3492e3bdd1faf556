package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/store"
)

// savePeriod is how much of a reply a crash can lose.
const savePeriod = time.Second

// saveArriving saves the reply that is about to be asked for as it grows, until done is called. By then the caller must
// have put that reply in the log.
func (w *worker) saveArriving(ctx context.Context) (done func()) {
	database := w.agent.config.Store
	nothing := store.Arriving{After: len(w.c.Log())}
	saved := nothing
	ended := make(chan struct{})
	var saving sync.WaitGroup
	saving.Go(func() {
		for {
			select {
			case <-ended:
				return
			case <-time.After(savePeriod):
			}
			now := w.c.Snapshot()
			reply := store.Arriving{After: nothing.After, Continues: now.Continues, Text: now.Text, Reasoning: now.Reasoning}
			hasGrown := reply != saved && (reply.Text != "" || reply.Reasoning != "")
			if hasGrown && database.SaveArriving(ctx, w.c.ID, reply) == nil { // storing the reply reports a full disk
				saved = reply
			}
		}
	})
	return func() {
		close(ended)
		saving.Wait()
		if saved != nothing {
			_ = database.DropArriving(ctx, w.c.ID) // else recoverReply does it
		}
	}
}

// recoverReply puts in the log, as a reply that broke off, what a server that crashed had saved of it. The caller has
// the claim, and there is no worker.
func (l *lockedConversation) recoverReply(ctx context.Context) error {
	database := l.agent.config.Store
	saved, err := database.Arriving(ctx, l.c.ID)
	if saved == nil {
		return err
	}
	log := l.c.Log()
	isMessage := func(e chat.Entry) bool { return e.Kind == chat.KindMessage }
	if wasStored := slices.ContainsFunc(log[min(saved.After, len(log)):], isMessage); !wasStored {
		reply := chat.Message{Role: chat.Assistant, Text: saved.Text, Reasoning: saved.Reasoning, Ending: chat.Broken}
		if err := storeReply(ctx, l.c, reply, chat.Find(log, saved.Continues)); err != nil {
			return err
		}
	}
	return database.DropArriving(ctx, l.c.ID)
}

// recoverReplies claims each conversation that a crash may have left with a saved reply, which recovers that.
func (a *Agent) recoverReplies() {
	ids, err := a.config.Store.WithArriving(a.ctx)
	for _, id := range ids {
		err = errors.Join(err, a.recoverPanic(a.ctx, func(ctx context.Context) error { return a.adopt(ctx, id) }))
	}
	a.warnUnrecovered(err)
}

func (a *Agent) warnUnrecovered(err error) {
	if err != nil && !a.closed() {
		a.config.Logger.Warn("a reply that a crash cut off could not be put in its conversation", "error", err)
	}
}

// storeReply appends a reply. One that continues another is stored whole, on a branch beside that one.
func storeReply(ctx context.Context, c *live.Conversation, reply chat.Message, continues *chat.Entry) error {
	reply.Generated = true
	if continues == nil {
		return c.Append(ctx, chat.Said(reply))
	}
	reply.Text = continues.Message.ContinuedBy(reply.Text)
	reply.Reasoning = continues.Message.Reasoning
	return fork(ctx, c, continues.Parent, chat.Said(reply))
}
