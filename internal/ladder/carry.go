package ladder

import (
	"precis/internal/chat"
	"precis/internal/ledger"
	"precis/internal/recall"
	"precis/internal/window"
)

// Carry gives the entry of a plan for view what code carries over the edit: the user's standing instructions,
// and the ledger.
func Carry(view *window.View, entry *chat.Entry, plan *window.Plan) { CarryBy(nil, view, entry, plan) }

// CarryBy is Carry where rules can also be told by their meaning.
func CarryBy(likeness recall.Likeness, view *window.View, entry *chat.Entry, plan *window.Plan) {
	cut := 0
	if c := entry.Compaction; c != nil {
		cut = c.Cut
		c.Standing = recall.Standing(view.With(*entry), plan.Standing-window.StandingFrame, likeness)
	}
	budget := plan.Ledger - window.LedgerFrame
	if budget <= 0 {
		return
	}
	shown := view.With(*entry).Text()
	folds := entry.Compaction != nil && entry.Compaction.Journal != nil
	facts := ledger.Ledger{Path: view.Path, Shown: shown, Budget: budget, Count: view.Count, Cut: cut, Folds: folds}
	setLedger(entry, facts.Write())
}

func setLedger(entry *chat.Entry, text string) {
	switch {
	case entry.Compaction != nil:
		entry.Compaction.Ledger = text
	case entry.Mask != nil:
		entry.Mask.Ledger = text
	}
}
