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
	end, err := p.storing.begin(ctx, h.chain(len(h.parts)-1))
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
			p.abandon(a.Conversation)
		}
		// Work that follows its newest message is making the room that this request needs.
		waited, err := p.preparing.wait(ctx, store.Place{Conversation: a.Conversation, Seq: a.Newest()})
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
	c, err := p.hub.Open(ctx, a.Conversation)
	if err != nil {
		return nil, 0, err
	}
	defer c.Release()
	h.setup.System, h.passing, h.cleared = a.System(), a.Passing(), a.Cleared()
	h.dropsReasoning = outcome.DropsReasoning
	branch := &live.Branch{Conversation: c, Leaf: chat.LastSeq(outcome.Kept)}
	told := outcome.Last
	if branch.Leaf < chat.LastSeq(a.Path) {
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
	if len(log) != chat.LastSeq(a.Path) {
		if err := branch.Graft(ctx, h.fromActive(log, outcome.Kept)); err != nil {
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

// fromActive returns the graft of what has been set on the branch that the pages show, where that is another.
// Branches that share no more than one answer of the model's may be different clients'.
func (h *history) fromActive(log, kept []chat.Entry) chat.Graft {
	active := chat.Path(log, len(log))
	answers := 0
	for i := range kept {
		if e := &kept[i]; e.IsReply() && e.Message.Generated && chat.Find(active, e.Seq) != nil {
			answers++
		}
	}
	return chat.Graft{From: active, Apart: answers <= 1 && !h.sent.Named}
}
