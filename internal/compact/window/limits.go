package window

import (
	"precis/internal/chat"
	"precis/internal/compact/tuning"
)

// Load is the engine's count of a view's prompt.
type Load struct {
	Used   int `json:"used"`   // the whole prompt
	System int `json:"system"` // the system prompt, with the template's own opening and closing
	Tools  int `json:"tools"`  // the declared tools, and the opening offer
	// Estimated says that the engine did not count Used, because the view is many times the window.
	Estimated bool `json:"estimated,omitempty"`
}

// Fixed returns the tokens that no plan can free.
func (l Load) Fixed() int { return l.System + l.Tools }

// Reserve returns the room kept for the reply. It shrinks when the fixed part leaves little.
func (r *Rules) Reserve(fixed int) int {
	wanted := min(r.OfWindow(r.Policy.Reserve), tuning.MaxReserve)
	affordable := (r.Model.Window - fixed) / tuning.ReserveDivisor
	return max(min(wanted, affordable), 1)
}

// Limit returns the size of the largest prompt that may be sent.
func (r *Rules) Limit(fixed int) int { return r.Model.Window - r.Reserve(fixed) }

// Threshold returns the size of prompt from which room is made.
func (v *View) Threshold(fixed int) int {
	apart := v.setApart(fixed)
	return min(apart+Share(v.Model.Window-apart, v.Policy.Threshold), v.Limit(fixed))
}

// Gains reports whether going from before to after tokens frees the policy's minimum gain.
func (v *View) Gains(before, after, fixed int) bool {
	return after < before && before-after >= Share(before-v.setApart(fixed), v.Policy.MinGain)
}

// setApart returns how much of the fixed part and the preamble is beyond the usual. No edit can free that, so the
// threshold and the minimum gain are shares of the rest.
func (v *View) setApart(fixed int) int {
	for _, item := range v.Preamble.All() {
		fixed += v.SizeWithoutFiles(item).Unscaled()
	}
	return max(fixed-v.Model.Window/tuning.UsualFixedDivisor, 0)
}

// ThresholdInForce is Threshold, unless the user wants nothing taken out. Then only need makes room.
// A recall that is about to leave is no reason to make any.
func (v *View) ThresholdInForce(fixed int) int {
	if v.Policy.Audit || v.UserRestored {
		return v.Limit(fixed)
	}
	return min(v.Threshold(fixed)+v.pendingRecall(), v.Limit(fixed))
}

// ArrivalBudget returns the most tokens that one batch of new observations may take.
func (r *Rules) ArrivalBudget(fixed int) int {
	return min(r.OfWindow(r.Policy.Clip), Share(r.Limit(fixed)-fixed, tuning.MaxItemShare))
}

// PinBudget returns the most tokens that pins may take.
func (r *Rules) PinBudget(fixed int) int {
	return min(r.OfWindow(r.Policy.Pins), Share(r.Limit(fixed)-fixed, tuning.MaxItemShare))
}

// RecallBudget returns the most tokens that one recall may add to v. It gets more than half of its share only as far
// as there is room beside a fixed part of the usual size, or its request would often have to wait for a summary.
func (v *View) RecallBudget() int {
	full := v.OfWindow(v.Policy.Recall)
	fixed := v.Model.Window / tuning.UsualFixedDivisor
	free := v.Limit(fixed) - fixed - v.Size().Unscaled()
	most := tuning.MaxRecall
	if v.Remembers() {
		most += tuning.MemoryHeadings
	}
	return min(max(free, full/2), full, most)
}

// HasRoomToRecall reports whether a recall can be added to v, whose prompt is load, without calling for an edit.
func (v *View) HasRoomToRecall(load Load) bool {
	room := v.Threshold(load.Fixed())
	if v.recallsLeave() {
		room = v.Limit(load.Fixed())
	}
	return load.Used+v.RecallBudget() < room
}

// LargestRequest returns the size of the largest request that can always be answered: one that fits beside the least
// that a compaction leaves of the conversation before it.
func (v *View) LargestRequest(fixed int) int {
	largest := v.Limit(fixed) - fixed - v.Pinned().Unscaled()
	if v.FirstUnanswered > 0 || v.Compaction != nil {
		largest -= v.Count(summaryOpening+summaryClosing) + v.Model.Template.PerMessage + tuning.MinSummary
	}
	return max(largest, 0)
}

// Admits reports whether a request of the given size can be answered: it fits, or a selection of it would.
func (v *View) Admits(request, fixed int) bool {
	return request <= v.LargestRequest(fixed) || v.SelectionBudget(fixed) > 0
}

// SelectionBudget returns the most tokens for the selection of a request that is too large, or 0 if there is no room.
func (v *View) SelectionBudget(fixed int) int {
	budget := min(max(v.ArrivalBudget(fixed), tuning.MinSelection), Share(v.LargestRequest(fixed), tuning.MaxItemShare))
	if budget < tuning.MinSelection {
		return 0
	}
	return budget
}

// TooLarge returns the refusal of a request of the given size, with the numbers.
func (v *View) TooLarge(request, fixed int) *chat.Error {
	const largerWindow = "start the engine with a larger window."
	largest := v.LargestRequest(fixed)
	pinned := v.Pinned().Unscaled()
	switch {
	case pinned > 0 && request <= largest+pinned:
		return chat.Errorf(chat.CodeTooLarge,
			"This message takes %s tokens, and at most %s can fit beside pins of %s. Shorten it, or unpin something.",
			chat.Number(request), chat.Number(largest), chat.Number(pinned))
	case largest == 0:
		return chat.Errorf(chat.CodeTooLarge,
			"The system prompt and tools take %s tokens, which leaves no room in a window of %s. "+
				"Offer fewer tools, shorten the system prompt, or "+largerWindow,
			chat.Number(fixed), chat.Number(v.Model.Window))
	}
	return chat.Errorf(chat.CodeTooLarge,
		"This message takes %s tokens, and at most %s can fit: the window is %s, "+
			"of which the system prompt and tools take %s and the reply needs %s. Shorten it, or "+largerWindow,
		chat.Number(request), chat.Number(largest), chat.Number(v.Model.Window),
		chat.Number(fixed), chat.Number(v.Reserve(fixed)))
}

// OfWindow returns a percentage of the window.
func (r *Rules) OfWindow(percent int) int { return Share(r.Model.Window, percent) }

// Share returns a percentage of n.
func Share(n, percent int) int { return n * percent / 100 }
