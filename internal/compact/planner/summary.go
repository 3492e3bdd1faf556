package planner

import (
	"precis/internal/chat"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// summary plans the summary that keeps the policy's tail, or as much of it as fits. The plan changes nothing if no
// message lies before the cut.
func (p *Planner) summary() Plan {
	v := p.view
	if len(v.Items) == 0 {
		return Plan{}
	}
	if index := p.pastedFilesStart(); index != window.Nowhere && p.removesAny(index) {
		return p.summaryBefore(index)
	}
	index := p.tailStart()
	if p.summaryBefore(index).After > p.limit || index == 0 && p.mustShrink() {
		index = v.LastStep()
		if v.LatestRequest > index && p.summaryBefore(index).After > p.limit {
			index = v.LatestRequest
		}
	}
	if !p.removesAny(index) {
		return Plan{}
	}
	return p.summaryBefore(index)
}

// removesAny reports whether a cut at index takes anything out of the view, if only the last summary.
func (p *Planner) removesAny(index int) bool {
	return p.view.Compaction != nil || index > len(p.summaryPreamble(index).All())
}

// pastedFilesStart returns the index of the files that a client pastes just before its request, or Nowhere. Such a
// client moves them along at each turn, so a summary of what lies before them serves the later turns too.
func (p *Planner) pastedFilesStart() int {
	v := p.view
	if !v.Setup.Proxied || v.LatestRequest < v.FirstUnanswered {
		return window.Nowhere
	}
	for i := max(v.LatestRequest-tuning.FilesNearRequest, 0); i < v.LatestRequest; i++ {
		if isCanned(v.Items[i+1].Original) && v.Items[i].Files() != nil {
			return i
		}
	}
	return window.Nowhere
}

// tailStart returns the index of the first message of the longest tail within the policy's share of the messages in
// view. The tail always holds the last step, and what the model has not answered.
func (p *Planner) tailStart() int {
	v := p.view
	messages := min(p.used-p.counted(v.HeadSize()), p.limit) - p.fixed
	budget := window.Share(messages, p.policy.Tail)
	start := v.LastStep()
	tail := window.Sum(v.Items[start:])
	for i := start - 1; i >= 0; i-- {
		tail += v.Items[i].Tokens
		if p.counted(tail) > budget {
			break
		}
		if v.StartsStep(i) {
			start = i
		}
	}
	opensWithRequest := start > 0 && v.Items[start].Original.IsRequest()
	if v.Shifts() && opensWithRequest && p.summaryPreamble(start).EndsWithUser() {
		return v.StepStart(start - 1) // the request would be joined to the preamble, which is no deletion
	}
	return start
}

// summaryBefore plans a summary of what lies before index.
func (p *Planner) summaryBefore(index int) Plan {
	v := p.view
	preamble := p.summaryPreamble(index)
	cut := newCut(v.Items[index].Seq, preamble)
	// With the summary after the tail, the cut is a deletion. User and assistant must still alternate across it.
	cut.Trailing = v.Shifts() && preamble.EndsWithUser() == (v.Items[index].Original.Role == chat.Assistant)
	plan, head, tail := p.cutAt(index, cut, preamble)

	// Pasted files give way to a summary, and so does the middle of the tail's messages, for the shortest one.
	filesInHead := p.filesIn(preamble.All())
	filesInTail := p.filesIn(v.ItemsFrom(index))
	free := p.space() - head - tail
	wanted := min(p.policy.SummaryTokens, window.Share(p.space(), tuning.MaxSummaryShare), free+filesInHead+filesInTail)
	least := min(tuning.MinSummary, p.space()-head+filesInHead)
	cut.SummaryTokens = max(wanted, least, 0)
	plan.Written = min(cut.SummaryTokens, p.likelySummary())

	spare := max(free-cut.SummaryTokens, 0)
	ledger := min(p.ledgerBudget(), p.counted(window.Sum(v.Items[:index]))/tuning.LedgerDivisor)
	if v.Journal() != nil { // the journal's names leave the view too
		ledger = p.foldLedgerBudget()
	}
	p.carry(&plan, min(ledger, window.Share(spare, tuning.CarriedShare)), spare)
	plan.After += plan.Written

	unchanged := p.unchangedStart(preamble)
	plan.Reread = p.cache.reread(change{
		at:       atSummary,
		before:   unchanged,
		after:    plan.After - unchanged,
		deletion: cut.Trailing,
		appended: plan.Written + plan.Ledger,
	})
	return plan
}

// filesIn returns the tokens of the pasted files in items.
func (p *Planner) filesIn(items []*window.Item) (tokens int) {
	for _, item := range items {
		tokens += p.counted(item.Tokens - p.view.SizeWithoutFiles(item))
	}
	return tokens
}

const charsPerToken = 4 // in English prose

// likelySummary returns the tokens that the model is likely to write: as many as the last time.
func (p *Planner) likelySummary() int {
	most := p.policy.SummaryChars / charsPerToken
	if p.view.Compaction == nil || p.view.Compaction.Compaction.Digest != "" {
		return most
	}
	last, _ := p.view.Compaction.Compaction.Parts()
	if last == "" {
		return most
	}
	return max(p.view.Count(last), most/2) // one short summary is little to go by
}
