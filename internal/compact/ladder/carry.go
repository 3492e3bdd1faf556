package ladder

import (
	"precis/internal/chat"
	"precis/internal/compact/ledger"
	"precis/internal/compact/planner"
	"precis/internal/compact/statement"
	"precis/internal/compact/window"
)

// Carry gives the entry of a plan for view what code carries over the edit: the findings of masked results, and for a
// compaction the user's statements and the ledger.
func Carry(view *window.View, entry *chat.Entry, plan *planner.Plan) {
	keepFindings(view, entry)
	c := entry.Compaction
	if c == nil {
		return
	}
	statement.Carry(view, c, plan.Standing-window.StandingFrame)
	budget := plan.Ledger - window.LedgerFrame
	if budget <= 0 {
		return
	}
	shown := view.With(*entry).Text()
	facts := ledger.Ledger{
		Path: view.Path, Shown: shown, Budget: budget, Count: view.Count, Cut: c.Cut, Folds: c.Journal != nil,
	}
	c.Ledger = facts.Write()
}

// keepFindings leaves a mask of the last resort as small as it can be.
func keepFindings(view *window.View, entry *chat.Entry) {
	if entry.Mask != nil && !entry.Mask.Forced {
		entry.Mask.Masked = view.WithFindings(entry.Mask.Masked)
	}
}
