package window

// Where tokens are billed, every step pays for all that is in view, if only at the cached price. An edit pays once, for
// what must be cached anew. So it is made long before the window is full, as soon as it is likely to be repaid.

import "precis/internal/chat"

const (
	// savingMargin is how many times over an edit must repay its cost, if the run lasts as many steps again as it has
	// since the last one. With a prompt that grows evenly, two gives the lowest bill.
	savingMargin = 2
	// firstMargin takes its place until there has been an edit. A run that ends soon after its first has no earlier
	// saving to make up for the loss, and most runs are short.
	firstMargin = 6
	// leastWorthFreeing is the fewest tokens for which anything is taken from the model's view to save money.
	leastWorthFreeing = 4000
)

// prices returns those that the planner goes by. Fresh is 0 where tokens cost only time.
func (r *Rules) prices() chat.Prices {
	prices := r.Model.Prices
	if !r.Model.Template.Structured {
		prices.Stored = max(prices.Stored, prices.Fresh)
		return prices
	}
	if prices.Fresh <= 0 {
		return chat.ClaudeRatios
	}
	prices.Stored = prices.ForStoring()
	return prices
}

// Billed reports whether edits are made to save money.
func (r *Rules) Billed() bool { return r.prices().Fresh > 0 }

// editToSaveMoney returns the mask or the fold that pays best below the threshold, if either pays.
func (p *planner) editToSaveMoney() Plan {
	best := Plan{Reason: belowThreshold}
	if !p.Billed() || p.Policy.Masking != Batched || p.userRestored || p.Policy.Audit || p.Edited() {
		return best
	}
	p.maskable = p.oldMasks(p.firstKept(false))
	plans := []Plan{p.mask(p.maskable)}
	if p.used-p.fixed >= leastWorthFreeing {
		if fold, possible := p.bestFold(); possible {
			plans = append(plans, fold)
		}
	}
	most := 0.0
	for _, plan := range plans {
		if gain := p.gain(&plan); plan.Changes() && gain > most {
			best, most = plan, gain
		}
	}
	return best
}

// gain returns by how many fresh tokens a plan's likely saving is over what it must be.
func (p *planner) gain(plan *Plan) float64 {
	prices := p.prices()
	freed := p.used - plan.After
	if freed < leastWorthFreeing {
		return 0
	}
	steps, edited := p.stepsSinceEdit()
	saving := float64(steps*freed) * prices.Cached / prices.Fresh
	switch {
	case p.Lapsed: // all that stays must be cached anew in any case
		return saving + float64(freed)*prices.Stored/prices.Fresh - refetchShare*float64(plan.tokensMissed)
	case edited:
		return saving - savingMargin*p.cost(plan)
	}
	return saving - firstMargin*p.cost(plan)
}

func (v *View) stepsSinceEdit() (steps int, edited bool) {
	for i := len(v.Path) - 1; i >= 0; i-- {
		if v.Path[i].MakesRoom() {
			return steps, true
		}
		if v.Path[i].IsReply() {
			steps++
		}
	}
	return steps, false
}

// addsTools reports whether the next edit brings the tools that are held back until then, and so voids the whole cache.
func (v *View) addsTools() bool { return v.Setup.LaterTools != nil && v.Whole() }
