package prompt

import (
	"precis/internal/chat"
	"precis/internal/ledger"
	"precis/internal/recall"
	"precis/internal/window"
)

// Carry gives the entry of a plan for view what code carries over the edit: the user's standing instructions,
// and the ledger.
func Carry(view *window.View, entry *chat.Entry, plan *window.Plan) {
	c := entry.Compaction
	if c != nil {
		c.Standing = recall.Standing(view.With(*entry), plan.Standing-window.StandingFrame)
	}
	if plan.Ledger <= window.LedgerFrame {
		return
	}
	l := ledger.Ledger{Path: view.Path, Shown: view.With(*entry).Text(), Budget: plan.Ledger - window.LedgerFrame, Count: view.Count}
	if c != nil {
		l.Cut = c.Cut
		c.Ledger = l.Write()
	} else {
		entry.Mask.Ledger = l.Write()
	}
}
