package window

import (
	"math"

	"precis/internal/chat"
)

// refetchShare is how much of what leaves the view, and is not stale, the model is expected to fetch again.
// Most of an old result is never needed, but without this weight the planner would take nothing to be.
const refetchShare = 0.1

// costPerTokenFreed returns what a plan costs the engine, in prompt tokens, for each token of room that it makes
// under the threshold. A batch that frees little is soon followed by another edit, so it is paid for twice.
func (p *planner) costPerTokenFreed(plan *Plan) float64 {
	if plan.After >= p.threshold {
		return math.Inf(1)
	}
	return p.cost(plan) / float64(p.threshold-plan.After)
}

// cost returns what a plan costs in fresh prompt tokens: in money where there are prices, and else in time.
func (p *planner) cost(plan *Plan) float64 {
	refetching := refetchShare * float64(plan.tokensMissed)
	prices := p.Model.Prices
	if prices.Fresh <= 0 {
		return plan.work(p.Model.Speed) + refetching
	}
	rereading := float64(plan.Reread) * (prices.Fresh - prices.Cached)
	writing := float64(plan.Written) * prices.Output
	return (rereading+writing)/prices.Fresh + refetching
}

// savingMargin is how many times over a mask must repay its cost to be made below the threshold.
// Waiting longer frees more for much the same cost.
const savingMargin = 2

// maskToSaveMoney returns the masks that pay for themselves below the threshold, if any. With prices, every step is
// billed for all that is in view, and a run is expected to last as many steps again as it has since its last edit.
func (p *planner) maskToSaveMoney() Plan {
	prices := p.Model.Prices
	if prices.Fresh <= 0 || p.Policy.Masking != Batched || p.userRestored {
		return Plan{Reason: belowThreshold}
	}
	plan := p.mask(p.oldMasks(p.firstKept(false)))
	freed := p.used - plan.After
	saving := float64(p.stepsSinceEdit()*freed) * prices.Cached / prices.Fresh // in fresh tokens
	if plan.Mask != nil && saving > savingMargin*p.cost(&plan) {
		return plan
	}
	return Plan{Reason: belowThreshold}
}

func (v *View) stepsSinceEdit() (steps int) {
	for i := len(v.Path) - 1; i >= 0 && !v.Path[i].MakesRoom(); i-- {
		if v.Path[i].IsReply() {
			steps++
		}
	}
	return steps
}

// work returns the engine's time over the plan, in prompt tokens.
func (p *Plan) work(speed chat.Speed) float64 {
	return float64(p.Reread) + float64(p.Written)*ReplyCost(speed)
}

// Seconds returns about how long the engine would take over the plan, or 0 if its speed is not known.
func (p *Plan) Seconds(speed chat.Speed) float64 {
	if speed.Prompt == 0 {
		return 0
	}
	return p.work(speed) / speed.Prompt
}

// ReplyCost returns how many prompt tokens the engine reads in the time that it writes one.
func ReplyCost(s chat.Speed) float64 {
	const (
		usual = 20  // until both speeds have been measured
		least = 2   // the bounds keep one odd measurement
		most  = 100 // from ruling out summaries, or masks, altogether
	)
	if s.Prompt > 0 && s.Reply > 0 {
		return min(max(s.Prompt/s.Reply, least), most)
	}
	return usual
}
