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
	prices := p.prices()
	if prices.Fresh <= 0 {
		return plan.work(p.Model.Speed) + refetching
	}
	rereading := float64(plan.Reread) * (prices.Stored - prices.Cached)
	if p.Lapsed {
		rereading = 0
	}
	writing := float64(plan.Written) * prices.Output
	return (rereading+writing)/prices.Fresh + refetching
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
