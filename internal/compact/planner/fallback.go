package planner

import (
	"fmt"

	"precis/internal/chat"
	"precis/internal/compact/reduce"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// fallBack makes the prompt smaller when it must be, and no option frees enough. It takes the first edit that helps,
// from the one that the model will miss least.
func (p *Planner) fallBack(compaction Plan) Plan {
	const why = "the prompt must shrink"
	files := p.leaveOutFiles()
	if files.Changes() && files.After <= p.limit {
		return files.because(why)
	}
	if p.surelyShrinks(&compaction) {
		return compaction.because(why)
	}
	if files.Changes() {
		return files.because(why)
	}
	masks := p.mask(p.masksWhere(func(int) bool { return true }))
	if masks.Changes() && p.policy.AllowsMasks() {
		return masks.because(why)
	}
	if clips := p.clipAll(); clips.Changes() {
		return clips.because(why)
	}
	if masks.Changes() {
		masks.Forced = true
		return masks.because(why)
	}
	if compaction.Folds() { // no summary has been weighed yet
		if summary := p.summary(); p.freesEnough(&summary) || p.surelyShrinks(&summary) {
			return summary.because(why)
		}
	}
	return p.refuse()
}

// surelyShrinks reports whether a compaction helps even if its summary takes all that it may.
func (p *Planner) surelyShrinks(plan *Plan) bool {
	const margin = tuning.MinSummary / 2 // so that an error in the estimate cannot make the ladder loop
	return plan.Cut != nil && plan.After-plan.Written+plan.Cut.SummaryTokens < p.used-margin
}

// excess returns the tokens that must be taken out of texts of that size.
func (p *Planner) excess(texts window.Estimate) int {
	if p.moment == Rescue {
		return max(p.used-p.limit, window.Share(texts.Unscaled(), tuning.RescueShare))
	}
	return max(p.used-p.limit, 0)
}

// leaveOutFiles plans to leave out just enough pasted files for the prompt to fit.
func (p *Planner) leaveOutFiles() Plan {
	excess := p.excess(p.view.Size())
	clips, shortfall := reduce.DropFiles(p.view, p.estimated(excess))
	return Plan{Clips: clips, After: p.used - excess + p.counted(shortfall)}
}

// clipAll plans to clip every message that may be, by just enough for the prompt to fit.
func (p *Planner) clipAll() Plan {
	v := p.view
	var items []*window.Item
	var texts window.Estimate
	for i := range v.Items {
		item := &v.Items[i]
		isOurs := item.Original.Role == chat.Note && !item.IsReread()
		hasText := item.Masked == nil || item.Original.Role == chat.Assistant // a masked reply keeps its text
		if i != v.LatestRequest && !item.Pinned && !isOurs && hasText {
			items = append(items, item)
			texts += v.Estimate(item.Text())
		}
	}
	excess := p.excess(texts)
	rounding := window.Estimate(len(items)) // a token each
	return Plan{Clips: reduce.ToFit(v, items, texts-p.estimated(excess)-rounding, 0), After: p.used - excess}
}

// smallestPrompt returns the size of the prompt with nothing but the fixed part, the pins and the latest request.
func (p *Planner) smallestPrompt() int {
	return p.fixed + p.counted(p.view.SizeWithoutFiles(p.view.Request())+p.view.Pinned())
}

func (p *Planner) refuse() Plan {
	if p.smallestPrompt() > p.limit {
		request := p.counted(p.view.Request().Size())
		return Plan{Refused: true, Reason: p.view.TooLarge(request, p.fixed).Text}
	}
	reason := fmt.Sprintf("This step cannot fit: compacted as far as it goes, it takes %s tokens, "+
		"and the window of %s allows %s. Send a new message to go on, or start the engine with a larger window.",
		chat.Number(p.used), chat.Number(p.view.Model.Window), chat.Number(p.limit))
	return Plan{Refused: true, Reason: reason}
}

// freesTooLittle tells the user why a compaction is not made.
func (p *Planner) freesTooLittle(compaction Plan) string {
	if !compaction.Changes() || compaction.After >= p.used {
		return tooLittleToSummarise
	}
	freed, used := chat.Number(p.used-compaction.After), chat.Number(p.used)
	if compaction.Folds() {
		return fmt.Sprintf("that would free only %s of %s tokens", freed, used)
	}
	return fmt.Sprintf("a summary would free only %s of %s tokens, less than the %d%% that makes it worth the wait",
		freed, used, p.policy.MinGain)
}
