package planner

// Which of the newest results and steps an edit leaves whole. The policy's Keep says how many; this is what happens
// when they do not fit.

import (
	"math"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// firstKeptWhole returns the index from which nothing is masked. The newest results give way only when room is due.
func (p *Planner) firstKeptWhole() int {
	within := func(share int) int {
		free := p.threshold - p.fixed - p.counted(p.view.HeadSize())
		return p.firstRecentResult(p.estimated(window.Share(free, share)))
	}
	all := p.firstRecentResult(math.MaxInt)
	if !p.roomIsDue() || within(tuning.RecentShare) == all {
		return all
	}
	return min(within(tuning.CrowdedRecentShare), p.firstWholeStep())
}

// firstRecentResult returns the index at which the policy's number of results starts, as far as they fit in room.
func (p *Planner) firstRecentResult(room window.Estimate) int {
	v := p.view
	i := len(v.Items)
	for kept := 0; i > 0 && kept < p.policy.Keep; {
		i--
		if !v.Items[i].Original.IsObservation() {
			continue
		}
		kept++
		room -= v.Items[i].Tokens
		if room < 0 {
			return min(i+1, v.FirstUnanswered)
		}
	}
	return min(i, v.FirstUnanswered)
}

// firstWholeStep returns the index of the first of the steps that every mask and fold leaves whole.
func (p *Planner) firstWholeStep() int {
	v := p.view
	task := p.counted(max(v.Preamble.Size(), v.Request().Size()))
	room := p.estimated(min(window.Share(p.space()-task, tuning.WholeStepsShare), tuning.MaxWholeSteps))
	start := v.FirstUnanswered
	for i, steps := len(v.Items)-1, 0; i >= 0 && steps < p.policy.Keep; i-- {
		room -= v.Items[i].Tokens
		if room < 0 {
			break
		}
		if v.IsStep(i) {
			start = i
			steps++
		}
	}
	return start
}

// worksOnLargeFile reports whether the prompt still fits, and the newest results hold a file too large for any edit to
// keep. A model reads a file to change it some steps later, so the edit waits until it must be made.
func (p *Planner) worksOnLargeFile() bool {
	canWait := p.used <= p.limit && p.moment != Asked && p.moment != Rescue
	if !canWait || p.policy.Masking != window.Batched || p.policy.Audit {
		return false
	}
	v := p.view
	usual := v.ArrivalBudget(p.fixed)
	var reply *chat.Message
	for i := v.StepStart(p.firstRecentResult(math.MaxInt)); i < len(v.Items); i++ {
		item := &v.Items[i]
		if item.Original.Role == chat.Assistant {
			reply = item.Original
		}
		isLarge := item.Original.IsResult() && item.Tokens.Unscaled() > usual && v.Count(item.Text()) > usual
		if isLarge && reply != nil && toolcall.FileRead(toolcall.Answered(reply, item.Original)) != "" {
			return true
		}
	}
	return false
}
