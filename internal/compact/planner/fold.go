package planner

import (
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// fold plans the fold that keeps the newest steps, or as many of them as fit if the prompt must shrink. The plan
// changes nothing if there can be no fold.
func (p *Planner) fold() Plan {
	v := p.view
	if p.policy.Journal == 0 || !p.policy.AllowsMasks() || p.moment == Asked || len(v.Items) == 0 {
		return Plan{}
	}
	for index := p.foldStart(); ; index = v.NextStep(index) {
		plan := p.foldBefore(index)
		if !plan.Changes() || !p.mustShrink() || plan.After <= p.limit || index >= v.LastStep() {
			return plan
		}
	}
}

// foldStart returns the index of the first message of a fold's tail: the results that the policy keeps, as far as
// they are within the tail's share.
func (p *Planner) foldStart() int {
	v := p.view
	start := v.LastStep()
	budget := window.Share(p.threshold-p.fixed, p.policy.Tail)
	recent := v.StepStart(p.firstRecentResult(p.estimated(budget)))
	replies := 0
	for i := start - 1; i >= recent && p.counted(window.Sum(v.Items[i:])) <= budget; i-- {
		if v.Items[i].Original.Role == chat.Assistant {
			replies += p.counted(v.Items[i].Tokens)
		}
		if replies > window.Share(budget, tuning.TailRepliesShare) {
			break
		}
		if v.StartsStep(i) {
			start = i
		}
	}
	return min(start, p.firstWholeStep())
}

// foldBefore plans to fold what lies before index. The plan changes nothing if that is mostly talk, or too much for the
// journal, or if the prompt would not fit even with the last step clipped.
func (p *Planner) foldBefore(index int) Plan {
	v := p.view
	preamble := p.foldPreamble(index)
	budget := window.Share(p.threshold-p.fixed-p.counted(preamble.Size()), p.policy.Journal)
	const minLine = 6 // tokens for a step, by which a long history is ruled out without writing its lines
	tooManySteps := index > max(budget, p.shortestWorthSummarising())/minLine
	if tooManySteps || !p.isMostlySteps(preamble, index) {
		return Plan{}
	}
	cut := newCut(v.Items[index].Seq, preamble)
	p.writeJournal(cut, index)
	if budget < p.shortestWorthSummarising() {
		p.thinJournal(cut, preamble, index, budget)
	}
	if p.counted(v.Estimate(cut.Text[cut.Journal.Start:])) > budget {
		return Plan{}
	}
	onlyAddsLines := strings.HasPrefix(cut.Text, v.Summary())
	if v.Shifts() && onlyAddsLines {
		p.makeDeletion(cut, index)
	}

	plan, head, tail := p.cutAt(index, cut, preamble)
	spare := max(p.space()-head-tail, 0)
	spareIfClipped := p.space() - head - p.counted(p.smallestLastStep())
	if spareIfClipped < 0 {
		return Plan{}
	}
	// The names that the next calls need are worth more than the middle of one long message, but not than a whole step.
	forLedger := min(window.Share(p.space()-p.counted(preamble.Size()), tuning.CarriedShare), spareIfClipped)
	if index < v.LastStep() {
		forLedger = min(forLedger, spare)
	}
	p.carry(&plan, max(min(p.foldLedgerBudget(), forLedger), 0), spare)
	if v.Compaction != nil && index == 0 && cut.Text == v.Summary() {
		plan.After = max(plan.After, p.used) // it repeats the fold in force, so any gain is an error of the estimate
	}

	unchanged := p.unchangedStart(preamble)
	if onlyAddsLines {
		unchanged += p.counted(v.Estimate(v.Summary()))
	}
	_, behind := window.SummaryTexts(cut.Compaction())
	plan.Reread = p.cache.reread(change{
		at:       atJournalEnd,
		before:   unchanged,
		after:    max(plan.After-unchanged, 0),
		deletion: cut.Trailing,
		appended: p.counted(v.Estimate(behind)) + plan.Ledger,
	})
	return plan
}

// isMostlySteps reports whether what a fold at index would take is tool calls and results rather than talk.
func (p *Planner) isMostlySteps(preamble window.Preamble, index int) bool {
	v := p.view
	var inSteps, inTalk window.Estimate
	hasResult := false
	if journal := v.Journal(); journal != nil { // or one remark between two folds would call for a summary
		hasResult = true
		inSteps = v.Estimate(v.Summary()[journal.Start:])
	}
	kept := preamble.All()
	for i := range index {
		switch item := &v.Items[i]; {
		case window.Holds(kept, item.Seq), item.Original.Role == chat.Note:
		case item.Original.IsResult():
			hasResult = true
			inSteps += item.Tokens
			if item.Masked != nil {
				inSteps += window.Estimate(item.Masked.Tokens)
			}
		case item.Original.Role == chat.Assistant && toolcall.Calls(item.Original) != nil:
			inSteps += item.Tokens
		case item.Original.IsRequest() && len(item.Original.Media) > 0:
			return false // a journal cannot hold a picture
		default:
			inTalk += item.Tokens
		}
	}
	return hasResult && inSteps.Unscaled() >= window.Share((inSteps+inTalk).Unscaled(), tuning.MinStepsShare)
}

// makeDeletion turns a fold into a deletion where it can, for a cache that shifts. The lines that the engine has read
// before the cut close up at the start of the prompt, and only the new ones go after the tail. The first fold cannot be
// a deletion, since it must put the journal's heading at the start.
func (p *Planner) makeDeletion(cut *Cut, index int) {
	v := p.view
	if v.Journal() == nil || v.Items[index].Original.Role != chat.Assistant {
		return
	}
	inForce := v.Compaction.Compaction
	cut.Trailing = true
	if !inForce.Trailing || v.Compaction.Seq < cut.Seq {
		cut.Journal.Settled = len(inForce.Summary)
	}
}
