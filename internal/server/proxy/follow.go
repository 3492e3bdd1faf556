package proxy

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/server/proxy/align"
	"precis/internal/store"
)

// storeHistory stores what is new in h, and returns the branch that then holds it, which has nothing that the client
// has taken back. The caller must release the branch. The number is that of the last entry that an earlier request
// knew.
func (p *Proxy) storeHistory(ctx context.Context, h *history) (*live.Branch, int, error) {
	unlock, err := p.storing.lock(ctx, h.chainKey(len(h.parts)-1))
	if err != nil {
		return nil, 0, err
	}
	defer unlock()
	for {
		a, err := p.find(ctx, h)
		if err != nil {
			return nil, 0, err
		}
		outcome := a.Outcome()
		if outcome.TakesBack {
			p.cancelBackground(a.Branch.Conversation)
		}
		// Work in the background may be making the room that this request needs. If so, align again after it.
		waited, err := p.preparing.wait(ctx, store.Place{Conversation: a.Branch.Conversation, Seq: a.LastShared()})
		if err != nil {
			return nil, 0, err
		}
		if !waited {
			return p.applyOutcome(ctx, h, a, outcome)
		}
	}
}

// applyOutcome writes the outcome of an alignment to the log. Its results are those of storeHistory.
func (p *Proxy) applyOutcome(
	ctx context.Context, h *history, a *align.Alignment, outcome align.Outcome,
) (*live.Branch, int, error) {
	c, err := p.hub.Open(ctx, a.Branch.Conversation)
	if err != nil {
		return nil, 0, err
	}
	defer c.Release()
	h.setup.System, h.ephemeral, h.cleared = a.System(), a.Ephemeral(), a.Cleared()
	h.dropsReasoning = outcome.DropsReasoning
	branch := &live.Branch{Conversation: c, Leaf: chat.LastSeq(outcome.Kept)}
	known := outcome.Last
	if branch.Leaf < chat.LastSeq(a.Branch.Path) {
		known = branch.Leaf // the request that went on from there was told of its edits
	}
	log := c.Log()
	graft := h.graft(a, outcome)
	if len(log) == 0 {
		if err := p.setListing(ctx, h, h.listing(c.ID, graft.Fresh)); err != nil {
			return nil, 0, err
		}
	}
	if err := branch.Graft(ctx, graft); err != nil {
		return nil, 0, err
	}
	if len(log) != chat.LastSeq(a.Branch.Path) {
		// The pages show the active branch, which is another, so that is where the user's pins and settings are.
		active := chat.Path(log, len(log))
		fromActive := chat.Graft{From: active, OtherClient: !h.sent.SameClient(outcome.Kept, active)}
		if err := branch.Graft(ctx, fromActive); err != nil {
			return nil, 0, err
		}
	}
	// The revision comes last, so that it also withdraws what the grafts have copied.
	revision := chat.Revision{Wanted: outcome.Kept, System: h.setup.System}
	if err := branch.Revise(ctx, revision); err != nil {
		return nil, 0, err
	}
	c.Hold() // for the caller
	return branch, known, nil
}
