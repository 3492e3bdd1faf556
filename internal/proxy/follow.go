package proxy

import (
	"context"
	"slices"

	"precis/internal/align"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/store"
)

// follow returns the branch that holds h, after storing what is new of it, and the last entry that an earlier request
// knew. A history that was edited or rewound makes a new branch. The caller must release the result.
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
		// Work that follows its newest message is making the room that this request needs.
		waited, err := p.preparing.wait(ctx, store.Place{Conversation: a.Conversation, Seq: a.Newest()})
		if err != nil {
			return nil, 0, err
		}
		if !waited {
			return p.extend(ctx, h, a)
		}
	}
}

func (p *Proxy) extend(ctx context.Context, h *history, a *align.Alignment) (*live.Branch, int, error) {
	c, err := p.hub.Open(ctx, a.Conversation)
	if err != nil {
		return nil, 0, err
	}
	defer c.Release()
	h.setup.System, h.passing, h.cleared = a.System(), a.Passing(), a.Cleared()
	kept, told := a.Kept()
	if len(kept) < len(a.Path) {
		told = chat.LastSeq(kept) // the request that went on from there was told of its edits
	}
	log := c.Log()
	branch := &live.Branch{Conversation: c, Leaf: chat.LastSeq(kept)}
	graft := h.graft(a)
	if len(log) == 0 {
		if err := p.store.Introduce(ctx, h.about(c.ID, graft.Fresh)); err != nil {
			return nil, 0, err
		}
	}
	if err := branch.Graft(ctx, graft); err != nil {
		return nil, 0, err
	}
	if len(log) != chat.LastSeq(a.Path) {
		if err := branch.Graft(ctx, h.fromActive(log, kept)); err != nil {
			return nil, 0, err
		}
	}
	c.Hold() // for the caller
	return branch, told, nil
}

// fromActive returns the graft of what has been set on the branch that the pages show, where that is another.
// Branches that share no answer of the model's may be different clients'.
func (h *history) fromActive(log, kept []chat.Entry) chat.Graft {
	active := chat.Path(log, len(log))
	sharesAnswer := slices.ContainsFunc(kept, func(e chat.Entry) bool {
		return e.IsReply() && e.Message.Usage != nil && chat.Find(active, e.Seq) != nil
	})
	return chat.Graft{From: active, Apart: !sharesAnswer && h.session.id == ""}
}
