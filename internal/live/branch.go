package live

import (
	"context"
	"errors"

	"precis/internal/chat"
)

// Branch is a conversation as seen from one of its leaves, which need not be the newest entry.
// It is for one goroutine at a time.
type Branch struct {
	*Conversation
	Leaf int
}

// Path returns the entries up to the leaf.
func (b *Branch) Path() []chat.Entry { return chat.Path(b.Log(), b.Leaf) }

// Append stores entries at the end of the branch, and moves the leaf to the last of them. They follow whatever else
// has been put there that is no message, such as a pin that the user made while the model answered.
func (b *Branch) Append(ctx context.Context, entries ...chat.Entry) error {
	return b.grow(ctx, func(log []chat.Entry) (int, []chat.Entry) { return afterEdits(log, b.Leaf), entries })
}

// Graft stores the entries of a graft straight after the leaf, and moves the leaf to the last of them.
func (b *Branch) Graft(ctx context.Context, graft chat.Graft) error {
	return b.grow(ctx, func(log []chat.Entry) (int, []chat.Entry) {
		return b.Leaf, graft.Entries(chat.Path(log, b.Leaf), len(log))
	})
}

// Revise stores what a revision changes of the branch, if anything, and moves the leaf past it.
func (b *Branch) Revise(ctx context.Context, revision chat.Revision) error {
	return b.grow(ctx, func(log []chat.Entry) (int, []chat.Entry) {
		return b.Leaf, revision.Entries(chat.Path(log, b.Leaf))
	})
}

// grow stores the entries that plan makes for the log as it stands, and retries if another server appends first.
func (b *Branch) grow(ctx context.Context, plan func(log []chat.Entry) (parent int, entries []chat.Entry)) error {
	b.writing.Lock()
	defer b.writing.Unlock()
	for {
		log := b.Log()
		parent, entries := plan(log)
		if len(entries) == 0 {
			return nil
		}
		err := b.write(ctx, numbered(entries, len(log), parent))
		if err == nil {
			b.Leaf = len(log) + len(entries)
		}
		if !errors.Is(err, ErrBehind) {
			return err
		}
	}
}

// afterEdits returns the last of the entries that follow leaf with no message between, or else leaf. What a graft has
// brought there is for the messages of that graft, and a revision or a withdrawal is another request's.
func afterEdits(log []chat.Entry, leaf int) int {
	for _, e := range log[leaf:] {
		ofAnother := e.Message != nil || e.Setup != nil || e.Withdrawal != nil || e.Origin != 0
		if e.Parent == leaf && !ofAnother && e.Kind != chat.KindBranch {
			leaf = e.Seq
		}
	}
	return leaf
}
