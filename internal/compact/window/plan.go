package window

// The planner. It looks at one view and the engine's count of it, and names the next edit; package ladder carries
// that out, counts again, and asks again.
//
//	0                                           threshold        limit     window
//	|  fixed  |       head       |      tail      ... |              | reserve |
//	 system    opening, request,  the messages from                   for the
//	 and tools summary, journal   the cut on                          reply
//
// Nothing can free the fixed part. Below the threshold a prompt is left alone, so that it extends the cached one.
// Between threshold and limit an edit is made if it is worth its cost. Past the limit one must be made.
//
// The choices, in order:
//
//  1. Below the threshold: nothing. But eager masking masks at every step, and with prices a mask or a fold is
//     made once it pays. A fold is brought forward if the engine's cache makes it cheaper now than later.
//  2. Refuse, if the prompt must shrink and the fixed part, the pins and the request alone are past the limit.
//     Wait, if it need not, and the edit would take a large file that the model has just read.
//  3. Mask old tool results, or fold old steps into the journal: whichever frees a token for less. Only where there
//     can be no fold does a summary take its place in that choice, and it must be worth the wait.
//  4. If the prompt must still shrink: leave out whole files, or make any compaction that helps. Then mask all that
//     has been answered, clip all but the request, mask against the policy, and at last refuse.
//
// The cost of an edit, in prompt tokens, for each token that it frees under the threshold:
//
//	read again + written × ReplyCost + refetchShare × (what leaves the view and is not stale)
//	-----------------------------------------------------------------------------------------
//	                               threshold − size afterwards
//
// With prices, the first two terms are what they bill, over the price of a fresh token. The weights and shares here
// are judgements, not laws: "precis bench" shows what a change to one does on recorded runs.

import (
	"math"

	"precis/internal/chat"
)

// Moment says why room is being made.
type Moment string

// The moments at which a plan is made.
const (
	BeforeCall Moment = "call"   // a turn starts, or its tool loop takes a step
	TurnEnd    Moment = "end"    // no request is waiting, so nothing must fit yet
	Asked      Moment = "asked"  // the user pressed Compact
	Rescue     Moment = "rescue" // the engine refused a prompt that seemed to fit
)

// Plan is the next rung of the ladder. At most one of Mask, Clips and Refused is set, and a Cut may go with a Mask.
type Plan struct {
	Mask    []chat.Masked `json:"mask,omitempty"`
	Cut     *Cut          `json:"cut,omitempty"`
	Clips   []chat.Clip   `json:"clips,omitempty"`
	Forced  bool          `json:"forced,omitempty"`  // Mask is the last rung, and holds against the policy
	Refused bool          `json:"refused,omitempty"` // the prompt cannot be made to fit
	Reason  string        `json:"reason,omitempty"`  // why it does nothing, or refuses

	Before   int `json:"before"`   // tokens in the prompt
	After    int `json:"after"`    // as foreseen
	Reread   int `json:"reread"`   // tokens that the engine would read again
	Written  int `json:"written"`  // tokens that the model would write for a summary
	Ledger   int `json:"ledger"`   // tokens that the ledger may take
	Standing int `json:"standing"` // and the user's standing instructions

	tokensMissed Estimate // what leaves the view and is not stale
}

// Changes reports whether the plan edits the view.
func (p *Plan) Changes() bool { return len(p.Mask) > 0 || p.Cut != nil || len(p.Clips) > 0 }

// Summarises reports whether the plan asks the model for a summary.
func (p *Plan) Summarises() bool { return p.Cut != nil && p.Cut.Journal == nil }

// Entry returns the entry that carries the plan out, still without its summary, ledger and sizes.
func (p *Plan) Entry() chat.Entry {
	e := chat.Entry{Kind: chat.KindClip, Clips: p.Clips}
	if p.Mask != nil {
		e.Kind = chat.KindMask
		e.Mask = &chat.Mask{Masked: p.Mask, Forced: p.Forced}
	}
	if p.Cut != nil {
		e.Kind = chat.KindCompaction
		e.Compaction = p.Cut.Compaction()
	}
	return e
}

// planner weighs the options for one view under one load. Its ints are in the engine's count.
type planner struct {
	*View
	moment    Moment
	used      int
	fixed     int
	threshold int
	limit     int
	scale     float64     // the engine's count over our estimate
	maskable  candidates  // what the policy allows to be masked
	held      checkpoints // nil unless the engine needs them and keeps them
}

// Plan decides how to make room in v, whose prompt the engine has counted as load. It costs the engine nothing.
func (v *View) Plan(load Load, moment Moment) Plan {
	p := &planner{
		View:      v,
		moment:    moment,
		used:      load.Used,
		fixed:     load.Fixed(),
		threshold: v.thresholdInForce(load.Fixed()),
		limit:     v.Limit(load.Fixed()),
		scale:     v.Scale(load),
	}
	if v.Model.Rollback == chat.ToCheckpoint {
		p.held = v.checkpoints()
	}
	plan := p.choose()
	plan.Before = load.Used
	if !plan.Changes() {
		plan.After = load.Used
	}
	return plan
}

// Scale returns the engine's count of v's conversation, which is in load, over our estimate of it.
func (v *View) Scale(load Load) float64 {
	estimated := v.Size()
	counted := load.Used - load.Fixed()
	if estimated <= 0 || counted <= 0 {
		return 1
	}
	return float64(counted) / float64(estimated)
}

// counted returns what the engine would count for an estimate.
func (p *planner) counted(tokens Estimate) int { return int(math.Round(float64(tokens) * p.scale)) }

// estimated is the reverse of counted. It rounds up.
func (p *planner) estimated(tokens int) Estimate {
	return Estimate(math.Ceil(float64(tokens) / p.scale))
}

// space returns what the conversation may take.
func (p *planner) space() int { return p.limit - p.fixed }

// choose picks the cheapest edit that the moment calls for.
func (p *planner) choose() Plan {
	needed := p.used >= p.threshold || p.moment == Asked || p.moment == Rescue
	eager := p.Policy.Masking == Eager
	if !needed && !eager {
		if fold, pays := p.foldWhileCold(); pays {
			return fold
		}
		if fold, pays := p.foldWhileHeld(); pays {
			return fold
		}
		return p.editToSaveMoney()
	}
	if p.mustShrink() && p.smallestPrompt() > p.limit {
		return p.refuse()
	}
	if p.worksOnLargeFile() && !eager {
		return Plan{Reason: fileInUse}
	}
	p.maskable = p.oldMasks(p.firstKept(needed))
	if eager && len(p.maskable) > 0 && p.moment != Asked {
		return p.mask(p.maskable)
	}
	if !needed {
		return Plan{Reason: belowThreshold}
	}
	return p.maskOrCompact()
}

// maskOrCompact asks the model for a summary only where a fold is not possible, or would end in a refusal.
func (p *planner) maskOrCompact() Plan {
	masks := p.cheapestMask()
	if fold, possible := p.anyFold(); possible {
		if plan := p.masksOr(&masks, &fold, true, p.foldPays(&fold)); !plan.Refused {
			return plan
		}
	}
	cut, possible := p.bestCut()
	return p.masksOr(&masks, &cut, possible, possible && p.Gains(p.used, cut.After, p.fixed))
}

// masksOr chooses between masks, a cut, a lower rung and no edit.
func (p *planner) masksOr(masks, cut *Plan, possible, worthwhile bool) Plan {
	switch {
	case p.moment != Asked && p.prefersMasks(masks, cut, worthwhile):
		return *masks
	case worthwhile:
		return *cut
	case p.mustShrink():
		return p.shrink(cut, possible)
	case possible && cut.After < p.used:
		return Plan{Reason: p.freesTooLittle(cut)}
	}
	return Plan{Reason: tooLittleToSummarise}
}

// Gains reports whether going from before to after tokens is worth a compaction.
func (v *View) Gains(before, after, fixed int) bool {
	return after < before && before-after >= share(before-v.setApart(fixed), v.Policy.MinGain)
}

// mustShrink reports whether the prompt cannot be sent as it is.
func (p *planner) mustShrink() bool {
	if p.moment == BeforeCall {
		return p.used > p.limit
	}
	return p.moment == Rescue
}

// smallestPrompt returns the size of the prompt with nothing but the fixed part, the pins and the latest request.
func (p *planner) smallestPrompt() int {
	return p.fixed + p.counted(p.withoutFiles(p.latest())+p.Pinned())
}

// surelyShrinks reports whether a cut helps even if its summary takes all that it may.
func (p *planner) surelyShrinks(cut *Plan) bool {
	const margin = MinSummary / 2 // so that an error in the estimate cannot make the ladder go round in circles
	largest := cut.After - cut.Written + cut.Cut.SummaryTokens
	return largest < p.used-margin
}

// maskAdvantage is the most that masks may cost, as a share of a compaction's cost, and still be chosen.
// They leave a fuller tail, which the compaction that they put off must read again.
const maskAdvantage = 0.85

// maskOverFold is the same against a fold. Masks leave all of the model's own words, which is worth paying for.
const maskOverFold = 1.25

// prefersMasks reports whether masks should go before cut.
func (p *planner) prefersMasks(masks, cut *Plan, cutIsWorthwhile bool) bool {
	if masks.Mask == nil {
		return false
	}
	if cutIsWorthwhile {
		advantage := maskOverFold
		if cut.Summarises() {
			advantage = maskAdvantage
		}
		cheaper := p.costPerTokenFreed(masks) <= advantage*p.costPerTokenFreed(cut)
		return cheaper && (masks.After < p.threshold || p.fitAsWell(masks, cut))
	}
	// After a refusal by the engine, our idea of what fits is in doubt.
	makesItFit := p.mustShrink() && masks.After <= p.limit && p.moment != Rescue
	return makesItFit || p.Gains(p.used, masks.After, p.fixed)
}

// fitAsWell reports whether masks make the prompt fit where a fold would not bring it under the threshold either.
// A small model goes on with its job more surely after masks.
func (p *planner) fitAsWell(masks, cut *Plan) bool {
	return !cut.Summarises() && cut.After >= p.threshold && masks.After <= p.limit && p.moment != Rescue
}

// shrink makes the prompt smaller when no edit is worth its cost.
func (p *planner) shrink(cut *Plan, possible bool) Plan {
	cutHelps := possible && p.surelyShrinks(cut)
	if files := p.shedFiles(); files.Changes() && (files.After <= p.limit || !cutHelps) {
		return files
	}
	if cutHelps {
		return *cut
	}
	return p.lastResort()
}

// lastResort is the rung before a refusal.
func (p *planner) lastResort() Plan {
	answered := p.masksWhere(func(int) bool { return true })
	if len(answered) > 0 && p.Policy.allowsMasks() {
		return p.mask(answered)
	}
	if plan := p.clipAll(); plan.Changes() {
		return plan
	}
	if len(answered) > 0 {
		plan := p.mask(answered)
		plan.Forced = true
		return plan
	}
	return p.refuse()
}

// rescueDivisor makes a rescue clip at least a quarter of the text. The engine may not have said by how much
// the prompt was too large, and there is only one more try.
const rescueDivisor = 4

// excess returns the tokens that must be taken out of texts of that size.
func (p *planner) excess(texts Estimate) int {
	if p.moment == Rescue {
		return max(p.used-p.limit, texts.Unscaled()/rescueDivisor)
	}
	return max(p.used-p.limit, 0)
}

// clipAll plans to clip every message that may be, by just enough for the prompt to fit.
func (p *planner) clipAll() Plan {
	var items []*Item
	var texts Estimate
	for i := range p.Items {
		if p.clippable(i) {
			items = append(items, &p.Items[i])
			texts += p.estimate(p.Items[i].text())
		}
	}
	excess := p.excess(texts)
	rounding := Estimate(len(items)) // a token each
	budget := texts - p.estimated(excess) - rounding
	return Plan{Clips: p.clipTo(items, budget, 0), After: p.used - excess}
}

func (p *planner) clippable(i int) bool {
	item := &p.Items[i]
	if i == p.latestRequest || item.Pinned || item.Original.Role == chat.Note && !item.isReread() {
		return false
	}
	return item.Masked == nil || item.Original.Role == chat.Assistant // a masked reply keeps its text
}
