package planner

// What the plans of a summary and of a fold have in common.

import (
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// cutAt starts the plan of a compaction whose tail begins at index, and returns the sizes of its head and its tail. The
// engine reads the tail again in any case, so the old observations in it are masked in the same edit.
func (p *Planner) cutAt(index int, cut *Cut, preamble window.Preamble) (plan Plan, head, tail int) {
	v := p.view
	masks := p.maskable().from(index)
	ahead, behind := window.SummaryTexts(cut.Compaction())
	text := v.Estimate(ahead) + v.Estimate(behind) + window.Estimate(v.Model.Template.PerMessage)
	head = p.counted(preamble.Size() + text + v.PinnedBefore(index))
	tail = p.counted(window.Sum(v.Items[index:]) - masks.freed())
	plan = Plan{
		Cut:         cut,
		Mask:        masks.masked(),
		After:       p.fixed + head + tail,
		refetchable: p.maskable().refetchable(), // what is not masked lies before the cut
	}
	return plan, head, tail
}

// carry gives a plan room for what is carried over its cut: so many tokens for the ledger, and a share of the spare
// ones for the user's statements, which are likely to take as many as the last time.
func (p *Planner) carry(plan *Plan, ledger, spare int) {
	v := p.view
	plan.Ledger = ledger
	plan.Standing = min(v.OfWindow(p.policy.Standing), window.Share(spare, tuning.CarriedShare))
	plan.After += ledger
	if v.Compaction != nil {
		plan.After += min(v.Count(v.Compaction.Compaction.Standing), plan.Standing)
	}
}

// ledgerBudget returns the most tokens that a summary's ledger may take.
func (p *Planner) ledgerBudget() int { return min(p.view.OfWindow(p.policy.Ledger), tuning.MaxLedger) }

// foldLedgerBudget is the same for a fold, which in a small window leaves little else in view.
func (p *Planner) foldLedgerBudget() int {
	return max(p.ledgerBudget(), min(tuning.FoldLedgerFactor*p.ledgerBudget(), tuning.AmpleLedger))
}

// unchangedStart returns the tokens of the fixed part, and of as much of a preamble as the prompt already starts with.
func (p *Planner) unchangedStart(preamble window.Preamble) int {
	now := p.view.Preamble.All()
	if p.view.Compaction == nil {
		now = p.view.ItemsFrom(0)
	}
	var tokens window.Estimate
	for i, item := range preamble.All() {
		if i >= len(now) || now[i].Seq != item.Seq {
			break
		}
		tokens += item.Tokens
	}
	return p.fixed + p.counted(tokens)
}
