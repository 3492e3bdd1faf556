package planner

import (
	"math"

	"precis/internal/chat"
	"precis/internal/compact/tuning"
)

// price returns what an edit costs for each token of room that it makes under the threshold; see Planner.
func (p *Planner) price(plan *Plan) float64 {
	if plan.After >= p.threshold {
		return math.Inf(1)
	}
	weight := 1.0
	switch {
	case plan.Folds():
		weight = tuning.FoldWeight
	case plan.Summarises():
		weight = tuning.SummaryWeight
	}
	return weight * (p.cost(plan) / float64(p.threshold-plan.After))
}

// cost returns what an edit costs in fresh prompt tokens: in money where tokens are billed, and else in time.
func (p *Planner) cost(plan *Plan) float64 {
	refetching := tuning.RefetchRate * float64(plan.refetchable)
	prices, billed := p.prices()
	if !billed {
		return plan.work(p.view.Model.Speed) + refetching
	}
	rereading := float64(plan.Reread) * (prices.Stored - prices.Cached)
	if p.view.CacheExpired {
		rereading = 0
	}
	writing := float64(plan.Written) * prices.Output
	return (rereading+writing)/prices.Fresh + refetching
}

// prices returns the model's, with Stored set to the price of a token that is read and cached.
// It reports false where tokens cost only time.
func (p *Planner) prices() (prices chat.Prices, billed bool) {
	prices = p.view.Model.Prices
	switch {
	case !p.view.Model.Template.Structured:
		prices.Stored = max(prices.Stored, prices.Fresh)
	case prices.Fresh <= 0:
		prices = chat.ClaudeRatios
	default:
		prices.Stored = prices.ForStoring()
	}
	return prices, prices.Fresh > 0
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
func ReplyCost(speed chat.Speed) float64 {
	if speed.Prompt > 0 && speed.Reply > 0 {
		return min(max(speed.Prompt/speed.Reply, tuning.MinReplyCost), tuning.MaxReplyCost)
	}
	return tuning.UsualReplyCost
}
