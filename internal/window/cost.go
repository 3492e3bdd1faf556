package window

import (
	"math"

	"precis/internal/chat"
)

// missed is the share of the fresh tokens that leave the view which the model is expected to fetch again.
const missed = 0.1

// price returns what a plan costs the engine, in prompt tokens, for each token of room that it makes under the
// threshold. A batch that frees little is soon followed by another edit, so it is paid for twice.
func (p *planner) price(plan *Plan) float64 {
	if plan.After >= p.threshold {
		return math.Inf(1)
	}
	return (p.cost(plan) + missed*float64(plan.lost)) / float64(p.threshold-plan.After)
}

// cost returns what a plan costs in fresh prompt tokens: in money where there are prices, and else in time.
func (p *planner) cost(plan *Plan) float64 {
	if prices := p.Model.Prices; prices.Fresh > 0 {
		return (float64(plan.Reread)*(prices.Fresh-prices.Cached) + float64(plan.Written)*prices.Output) / prices.Fresh
	}
	return plan.work(p.Model.Speed)
}

// thrifty returns the masks that pay for themselves under the threshold. With prices, every step is billed for all
// that is in view, and a run is expected to last as many steps again as it has since its last edit.
func (p *planner) thrifty() Plan {
	steps, prices := 0, p.Model.Prices
	for i := len(p.Path) - 1; i >= 0 && p.Path[i].Mask == nil && p.Path[i].Compaction == nil; i-- {
		if m := p.Path[i].Message; m != nil && m.Role == chat.Assistant {
			steps++
		}
	}
	const margin = 2 // waiting longer frees more for much the same cost
	plan := p.mask(p.oldMasks())
	if saved := float64(steps*(p.load.Used-plan.After)) * prices.Cached / prices.Fresh; plan.Mask != nil && saved > margin*(p.cost(&plan)+missed*float64(plan.lost)) {
		return plan
	}
	return Plan{Reason: "below the threshold"}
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
	const usual, least, most = 20, 2, 100
	if s.Prompt > 0 && s.Reply > 0 {
		return min(max(s.Prompt/s.Reply, least), most)
	}
	return usual
}

// cheapestMask returns the batch with the lowest price. The engine reads again from the first masked message,
// so a batch may well leave the oldest alone; and it may take only the stale.
func (p *planner) cheapestMask() Plan {
	const starts = 16 // tried, evenly spaced
	best := p.mask(p.old)
	for _, all := range []candidates{p.old, p.old.stale()} {
		for i := 0; i < len(all) && p.load.Used <= p.Model.Window; i += len(all)/starts + 1 {
			if plan := p.mask(all[i:]); p.price(&plan) < p.price(&best) {
				best = plan
			}
		}
	}
	return best
}

func (p *planner) mask(m candidates) Plan {
	if len(m) == 0 {
		return Plan{After: p.load.Used}
	}
	const freedPerLedger, least = 24, 32
	freed := p.scaled(m.freed())
	plan := Plan{Mask: m.masked(), After: p.load.Used - freed, lost: m.fresh()}
	if ledger := min(p.ledger(), freed/freedPerLedger); ledger >= least && plan.After+ledger <= p.limit {
		plan.Ledger, plan.After, plan.Reread = ledger, plan.After+ledger, ledger
	}
	if !p.Shifts() {
		plan.Reread += max(p.scaled(sum(p.Items[m[0].index:p.unread]))-freed, 0)
	}
	return plan
}

// ledger returns the most tokens that a ledger may take.
func (p *planner) ledger() int {
	const most = 2000
	return min(share(p.Model.Window, p.Policy.Ledger), most)
}
