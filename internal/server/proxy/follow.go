package proxy

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/server/proxy/align"
	"precis/internal/store"
)

// follow returns the branch that holds h, after storing what is new of it, and the last entry that an earlier request
// knew. The branch has nothing that the client has taken back. The caller must release it.
func (p *Proxy) follow(ctx context.Context, h *history) (*live.Branch, int, error) {
	end, err := p.storing.begin(ctx, h.chainKey(len(h.parts)-1))
	if err != nil {
		return nil, 0, err
	}
	defer end()
	for {
		a, err := p.find(ctx, h)
		if err != nil {
			return nil, 0, err
		}
		outcome := a.Outcome()
		if outcome.TakesBack {
			p.abandon(a.Branch.Conversation)
		}
		// Work that follows its newest message is making the room that this request needs.
		waited, err := p.preparing.wait(ctx, store.Place{Conversation: a.Branch.Conversation, Seq: a.LastShared()})
		if err != nil {
			return nil, 0, err
		}
		if !waited {
			return p.extend(ctx, h, a, outcome)
		}
	}
}

func (p *Proxy) extend(
	ctx context.Context, h *history, a *align.Alignment, outcome align.Outcome,
) (*live.Branch, int, error) {
	c, err := p.hub.Open(ctx, a.Branch.Conversation)
	if err != nil {
		return nil, 0, err
	}
	defer c.Release()
	h.setup.System, h.passing, h.cleared = a.System(), a.Passing(), a.Cleared()
	h.dropsReasoning = outcome.DropsReasoning
	branch := &live.Branch{Conversation: c, Leaf: chat.LastSeq(outcome.Kept)}
	told := outcome.Last
	if branch.Leaf < chat.LastSeq(a.Branch.Path) {
		told = branch.Leaf // the request that went on from there was told of its edits
	}
	log := c.Log()
	graft := h.graft(a, outcome)
	if len(log) == 0 {
		if err := p.introduce(ctx, h, h.about(c.ID, graft.Fresh)); err != nil {
			return nil, 0, err
		}
	}
	if err := branch.Graft(ctx, graft); err != nil {
		return nil, 0, err
	}
	if len(log) != chat.LastSeq(a.Branch.Path) {
		// The pages show the active branch, which is another, so that is where the user's pins and settings are.
		active := chat.Path(log, len(log))
		if err := branch.Graft(ctx, chat.Graft{From: active, Apart: !h.sent.SameClient(outcome.Kept, active)}); err != nil {
			return nil, 0, err
		}
	}
	// Last, so that it also takes off what the grafts have brought.
	revision := chat.Revision{Wanted: outcome.Kept, System: h.setup.System}
	if err := branch.Revise(ctx, revision); err != nil {
		return nil, 0, err
	}
	c.Hold() // for the caller
	return branch, told, nil
}
