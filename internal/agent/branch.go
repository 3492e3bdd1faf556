package agent

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
)

// fork starts a branch with entries after parent. It carries over the active branch's settings, pins and edits that
// apply there too.
func fork(ctx context.Context, c *live.Conversation, parent int, entries ...chat.Entry) error {
	branch := &live.Branch{Conversation: c, Leaf: parent}
	return branch.Graft(ctx, chat.Graft{From: c.Path(), Fresh: entries})
}

// Regenerate has the request before the entry numbered seq answered again, on a new branch. A seq of 0 means the last.
func (a *Agent) Regenerate(ctx context.Context, c *live.Conversation, seq int) error {
	if err := a.config.Builder.CheckConsent(ctx, a.job(c)); err != nil {
		return err
	}
	return a.whenIdle(c, func() (pending, error) {
		parent := regenerationPoint(c.Path(), seq)
		if parent == 0 {
			return pending{}, chat.Errorf(chat.CodeNotFound, "This branch has no such reply to regenerate.")
		}
		return pending{answer: true}, fork(ctx, c, parent, chat.Entry{Kind: chat.KindBranch})
	})
}

// regenerationPoint returns the entry that a regenerated reply follows: the last request up to seq, or the last edit
// that made room for it. It returns 0 if path has no such request, or lacks seq.
func regenerationPoint(path []chat.Entry, seq int) int {
	if seq != 0 && chat.Find(path, seq) == nil {
		return 0
	}
	parent := 0
	unanswered := false
	for i := range path {
		e := &path[i]
		if e.Kind == chat.KindMessage {
			unanswered = e.Message.IsRequest()
		}
		if unanswered {
			parent = e.Seq
		}
		if e.Seq == seq {
			path = path[:i+1]
			break
		}
	}
	if partsToRedo(path) {
		return min(parent, chat.ProgressOf(path).Seq)
	}
	return parent
}

// Continue has the model go on with its last reply. The longer reply is a new branch.
// A seq other than 0 must be that reply's.
func (a *Agent) Continue(ctx context.Context, c *live.Conversation, seq int) error {
	if err := a.config.Builder.CheckConsent(ctx, a.job(c)); err != nil {
		return err
	}
	return a.whenIdle(c, func() (pending, error) {
		last := chat.LastMessage(c.Path())
		if last == nil || !isTextReply(last.Message) || seq != 0 && seq != last.Seq {
			return pending{}, chat.Errorf(chat.CodeBadRequest,
				"Only a reply in words, at the end of the thread, can be continued.")
		}
		if chat.ProgressOf(c.Path()).AwaitsParts() && last.Message.Ending != "" { // its next words are in the next part
			return pending{answer: true}, fork(ctx, c, last.Parent, chat.Entry{Kind: chat.KindBranch})
		}
		return pending{answer: true, continues: last}, nil
	})
}

func isTextReply(m *chat.Message) bool {
	return m.Role == chat.Assistant && m.Text != "" && m.Calls == nil
}

// Retry has the model answer again where a turn was left unfinished. A broken reply stays in the thread,
// but leaves the view.
func (a *Agent) Retry(ctx context.Context, c *live.Conversation) error {
	return a.whenIdle(c, func() (pending, error) {
		if !chat.Unfinished(c.Path()) {
			return pending{}, chat.Errorf(chat.CodeBadRequest,
				"There is nothing to retry: the last message has its answer.")
		}
		if err := endPause(ctx, c); err != nil {
			return pending{}, err
		}
		return pending{answer: true}, dropBroken(ctx, c)
	})
}

// dropBroken undoes the last message of an unfinished turn, if that is a reply which broke off.
func dropBroken(ctx context.Context, c *live.Conversation) error {
	last := chat.LastMessage(c.Path())
	if last.Message.Ending != chat.Broken {
		return nil
	}
	return c.Append(ctx, chat.Entry{Kind: chat.KindUndo, Target: last.Seq})
}

// Switch makes the newest branch through the entry numbered seq the active one.
func (a *Agent) Switch(ctx context.Context, c *live.Conversation, seq int) error {
	return a.whenIdle(c, func() (pending, error) {
		log := c.Log()
		if seq < 1 || seq > len(log) {
			return pending{}, chat.Errorf(chat.CodeNotFound, "This conversation has no entry #%d.", seq)
		}
		return pending{}, fork(ctx, c, chat.Leaf(log, seq), chat.Entry{Kind: chat.KindBranch})
	})
}
