package window

// How the window is divided. The shares themselves are in the Policy; these keep them sane in very large and very
// crowded windows.
const (
	maxReserve        = 8192 // few replies are longer, however large the window
	reserveDivisor    = 3    // the reply gets at most a third of what the fixed part leaves
	halfOfSpace       = 2    // neither new tool results nor pins may take more than half of the conversation's space
	usualFixedDivisor = 8    // a system prompt and tools of up to an eighth of the window count as any other text does
	maxRecall         = 1150 // about thirty passages; more only distracts
	maxLedger         = 2000 // further down its ranking, facts are seldom used again
)

// Load is the engine's count of a view's prompt.
type Load struct {
	Used   int `json:"used"`   // the whole prompt
	System int `json:"system"` // the system prompt, with the template's own opening and closing
	Tools  int `json:"tools"`  // the tool schemas
	// Estimated says that the engine did not count Used, because the view is many times the window.
	Estimated bool `json:"estimated,omitempty"`
}

// Fixed returns the tokens that no plan can free.
func (l Load) Fixed() int { return l.System + l.Tools }

// Reserve returns the room kept for the reply. It shrinks when the fixed part leaves little.
func (r *Rules) Reserve(fixed int) int {
	wanted := min(r.ofWindow(r.Policy.Reserve), maxReserve)
	affordable := (r.Model.Window - fixed) / reserveDivisor
	return max(min(wanted, affordable), 1)
}

// Limit returns the size of the largest prompt that may be sent.
func (r *Rules) Limit(fixed int) int { return r.Model.Window - r.Reserve(fixed) }

// Threshold returns the size of prompt from which room is made.
func (v *View) Threshold(fixed int) int {
	apart := v.setApart(fixed)
	return min(apart+share(v.Model.Window-apart, v.Policy.Threshold), v.Limit(fixed))
}

// setApart returns how much of a large fixed part, and of the task that stays after it, is left out of the threshold
// and of a compaction's gain. Shares of the whole window would else be spent before the first step, and never gained.
func (v *View) setApart(fixed int) int {
	return max(fixed+v.taskSize().Unscaled()-v.Model.Window/usualFixedDivisor, 0)
}

// taskSize estimates the lead without its files, which can be left out.
func (v *View) taskSize() (tokens Estimate) {
	for _, item := range v.lead.all() {
		tokens += v.withoutFiles(item)
	}
	return tokens
}

// thresholdInForce is Threshold, unless the user wants nothing taken out. Then only need makes room.
// A recall that is about to leave is no reason to make any.
func (v *View) thresholdInForce(fixed int) int {
	if v.Policy.Audit || v.userRestored {
		return v.Limit(fixed)
	}
	return min(v.Threshold(fixed)+v.passingRecall(), v.Limit(fixed))
}

// ArrivalBudget returns the most tokens that one batch of new observations may take.
func (r *Rules) ArrivalBudget(fixed int) int {
	return min(r.ofWindow(r.Policy.Clip), (r.Limit(fixed)-fixed)/halfOfSpace)
}

// PinBudget returns the most tokens that pins may take.
func (r *Rules) PinBudget(fixed int) int {
	return min(r.ofWindow(r.Policy.Pins), (r.Limit(fixed)-fixed)/halfOfSpace)
}

// RecallBudget returns the most tokens that one recall may add to v. It gets more than half of its share only as far
// as there is room beside a fixed part of the usual size, or its request would often have to wait for a summary.
func (v *View) RecallBudget() int {
	full := v.ofWindow(v.Policy.Recall)
	fixed := v.Model.Window / usualFixedDivisor
	free := v.Limit(fixed) - fixed - v.Size().Unscaled()
	return min(max(free, full/2), full, maxRecall)
}

// HasRoomToRecall reports whether a recall can be added to v, whose prompt is load, without calling for an edit.
func (v *View) HasRoomToRecall(load Load) bool {
	room := v.Threshold(load.Fixed())
	if v.recallsLeave() {
		room = v.Limit(load.Fixed())
	}
	return load.Used+v.RecallBudget() < room
}

// ledgerBudget returns the most tokens that a ledger may take.
func (r *Rules) ledgerBudget() int { return min(r.ofWindow(r.Policy.Ledger), maxLedger) }

// LargestRequest returns the size of the largest request that can always be answered: one that fits beside the least
// that a compaction leaves of the conversation before it.
func (v *View) LargestRequest(fixed int) int {
	largest := v.Limit(fixed) - fixed - v.Pinned().Unscaled()
	if len(v.Items) > 0 {
		largest -= v.Count(summaryOpening+summaryClosing) + v.Model.Template.PerMessage + MinSummary
	}
	return max(largest, 0)
}

func (r *Rules) ofWindow(percent int) int { return share(r.Model.Window, percent) }

func share(n, percent int) int { return n * percent / 100 }
