package planner

import (
	"fmt"

	"precis/internal/chat"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// incentive is a reason to edit before the threshold.
type incentive struct {
	name string
	// saving returns by how many fresh prompt tokens an edit is better made now than later.
	saving func(*Plan) float64
}

// editEarly returns the mask or the fold that saves most by being made below the threshold, if either saves anything.
func (p *Planner) editEarly() Plan {
	best := Plan{Reason: belowThreshold}
	if p.policy.Masking != window.Batched || p.policy.Audit || p.view.UserRestored || p.view.Edited() {
		return best
	}
	incentives := p.incentives()
	if incentives == nil {
		return best
	}
	plans := []Plan{p.mask(p.maskable())}
	if fold := p.fold(); p.freesEnough(&fold) {
		plans = append(plans, fold)
	}
	most := 0.0
	for _, plan := range plans {
		for _, reason := range incentives {
			if saving := reason.saving(&plan); plan.Changes() && saving > most {
				most = saving
				best = plan.because(fmt.Sprintf("%s, so a %s now saves %.0f", reason.name, plan.Edit(), saving))
			}
		}
	}
	return best
}

// incentives returns those that hold now. At most steps there are none, and no edit need be planned.
func (p *Planner) incentives() (all []incentive) {
	if missed := p.cacheMiss(); missed > 0 {
		all = append(all, incentive{"the template drops old reasoning", func(plan *Plan) float64 {
			if !plan.Folds() {
				return 0
			}
			return float64(missed - plan.Reread)
		}})
	}
	if p.cache.evicting() {
		all = append(all, incentive{"a checkpoint is about to go", p.savingBeforeEviction})
	}
	if _, billed := p.prices(); billed && p.used-p.fixed >= tuning.MinFreedForMoney {
		all = append(all, incentive{"tokens are billed", p.moneySaved})
	}
	return all
}

// cacheMiss returns the tokens that the engine must read again even without an edit, if a fold is nearly due. Some
// templates drop the reasoning of earlier replies once the user speaks, which changes all from the first of them.
func (p *Planner) cacheMiss() int {
	v := p.view
	template := &v.Model.Template
	userHasSpoken := v.LatestUser >= v.FirstUnanswered
	if !template.LiveReasoning || template.OldReasoning || !userHasSpoken || !v.Setup.Proxied {
		return 0
	}
	first := v.FirstUnanswered
	dropped := 0
	for i := first - 1; i >= 0 && v.Items[i].Original.Role != chat.User; i-- {
		if item := &v.Items[i]; item.Original.Reasoning != "" && item.Masked == nil {
			first = i
			dropped += v.Count(item.Original.Reasoning)
		}
	}
	if dropped == 0 || p.used+dropped-p.fixed < window.Share(p.threshold-p.fixed, tuning.NearlyDueShare) {
		return 0
	}
	return p.counted(window.Sum(v.Items[first:]))
}

// savingBeforeEviction compares a fold now with one at the threshold, which would have to read the whole prompt again.
func (p *Planner) savingBeforeEviction(plan *Plan) float64 {
	if !plan.Folds() {
		return 0
	}
	priceLater := float64(plan.After) / float64(p.threshold-plan.After)
	return priceLater*float64(p.used-plan.After) - float64(plan.Reread)
}

// moneySaved returns by how much an edit is likely to more than repay itself. Every step pays for all that is in view,
// if only at the cached price, while an edit pays once, for what must be cached anew.
func (p *Planner) moneySaved(plan *Plan) float64 {
	freed := p.used - plan.After
	if freed < tuning.MinFreedForMoney {
		return 0
	}
	prices, _ := p.prices()
	steps, edited := stepsSinceEdit(p.view.Path)
	saving := float64(steps*freed) * prices.Cached / prices.Fresh
	switch {
	case p.view.CacheExpired: // all that stays must be cached anew in any case
		return saving + float64(freed)*prices.Stored/prices.Fresh - p.cost(plan)
	case edited:
		return saving - tuning.PaybackMargin*p.cost(plan)
	}
	return saving - tuning.FirstPaybackMargin*p.cost(plan)
}

// stepsSinceEdit returns the number of replies since the last mask or compaction, and whether there has been one.
func stepsSinceEdit(path []chat.Entry) (steps int, edited bool) {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].MakesRoom() {
			return steps, true
		}
		if path[i].IsReply() {
			steps++
		}
	}
	return steps, false
}
