package planner_test

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

func TestWhatAMaskCostsInEachKindOfCache(t *testing.T) {
	// Talk of 2,000 tokens stands before the one result that is masked, and an answered step of 1,000 after it.
	reread := func(arrange func(*window.Rules)) int {
		l := newLog(16384).turns(5, 196).user("Go.").step("bash", 3000).step("bash", 1000).reply("Done.")
		l.rules.Policy.Masking = window.Eager
		l.rules.Policy.Keep = 1
		arrange(&l.rules)
		plan := l.plan(planner.TurnEnd)
		lab.Equal(t, "masks", len(plan.Mask), 1)
		return plan.Reread / 100 * 100
	}
	for name, c := range map[string]struct {
		arrange func(*window.Rules)
		want    int
	}{
		"prefix":         {func(*window.Rules) {}, 1000},
		"shifted":        {func(r *window.Rules) { r.Policy.CacheShift = true }, 0},
		"checkpoints":    {func(r *window.Rules) { r.Model.Rollback = chat.ToCheckpoint }, 1000},
		"no checkpoints": {func(r *window.Rules) { r.Model.Rollback = chat.ToStart }, 3100},
		"marked blocks":  {func(r *window.Rules) { r.Model.Template.Structured = true }, 2800},
	} {
		lab.Equal(t, name, reread(c.arrange), c.want)
	}
}

func TestAFoldIsBroughtForwardBeforeItsCheckpointIsEvicted(t *testing.T) {
	firstFold := func(rollback chat.Rollback) (planner.Plan, int) {
		l := newLog(16384).user("Go.")
		l.fixed = 6000 // which an edit without a checkpoint would read again
		l.rules.Model.Rollback = rollback
		for l.cuts() == 0 {
			l.step("bash", 450).makeRoom(planner.BeforeCall)
		}
		return l.plans[len(l.plans)-1], l.view().Threshold(l.fixed)
	}
	early, threshold := firstFold(chat.ToCheckpoint)
	lab.Below(t, "tokens at the fold", early.Before, threshold)
	lab.Contains(t, early.Why, "checkpoint")
	usual, threshold := firstFold(chat.Anywhere)
	lab.AtLeast(t, "tokens at the fold", usual.Before, threshold)
}
