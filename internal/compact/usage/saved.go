package usage

import (
	"precis/internal/chat"
	"precis/internal/compact/window"
)

// branch follows, entry by entry, how much shorter a branch's prompt is than its whole history.
type branch struct {
	savings  *chat.Savings
	recalled int            // tokens of quotations, which the history would not have had
	spoken   [2]*chat.Entry // the last two messages or recalls, the older first
	policy   window.Policy  // as the branch's own settings leave it
	audited  bool           // the turn under way runs in audit mode
}

// branchAt returns the branch at the end of path.
func branchAt(path []chat.Entry) *branch {
	b := &branch{savings: chat.SavingsOf(path), policy: window.Default()}
	undone := chat.Undone(path)
	for i := range path {
		if !undone[path[i].Seq] {
			b.follow(&path[i])
		}
	}
	return b
}

// add takes in an entry that only adds.
func (b *branch) add(e *chat.Entry) {
	b.savings.Add(e)
	b.follow(e)
}

func (b *branch) follow(e *chat.Entry) {
	switch e.Kind {
	case chat.KindSettings:
		b.policy = b.policy.For([]chat.Entry{*e})
	case chat.KindRecall:
		b.recalled += chat.RoughTokens(window.Quote(e.Passages))
		b.spoken = [2]*chat.Entry{b.spoken[1], e}
	case chat.KindMessage:
		if request, recall := b.spoken[0], b.spoken[1]; request != nil && window.RecallLeaves(request, recall, e) {
			b.recalled -= chat.RoughTokens(window.Quote(recall.Passages))
		}
		if e.IsRequest() {
			b.audited = e.Audit
		}
		b.spoken = [2]*chat.Entry{b.spoken[1], e}
	}
}

// saved returns the tokens by which the prompt is shorter. It is negative if more was recalled than taken out.
func (b *branch) saved() int {
	tokens := b.savings.Tokens - b.recalled
	if b.policy.Audit || b.audited {
		tokens -= b.savings.Lifted()
	}
	return tokens
}
