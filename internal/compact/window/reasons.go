package window

import (
	"fmt"

	"precis/internal/chat"
)

// Why a plan does nothing. Each ends a sentence such as "Nothing was compacted: ".
const (
	belowThreshold       = "below the threshold"
	fileInUse            = "a large file that was just read still fits"
	tooLittleToSummarise = "there is too little before the newest messages to summarise"
)

const largerWindow = "start the engine with a larger window."

func (p *planner) freesTooLittle(cut *Plan) string {
	if !cut.Summarises() {
		return fmt.Sprintf("a fold would free only %s of %s tokens", chat.Number(p.used-cut.After), chat.Number(p.used))
	}
	return fmt.Sprintf("a summary would free only %s of %s tokens, less than the %d%% that makes it worth the wait",
		chat.Number(p.used-cut.After), chat.Number(p.used), p.Policy.MinGain)
}

func (p *planner) refuse() Plan {
	if p.smallestPrompt() > p.limit {
		request := p.counted(p.latest().tokens())
		return Plan{Refused: true, Reason: p.TooLarge(request, p.fixed).Text}
	}
	reason := fmt.Sprintf("This step cannot fit: shortened as far as it goes, it takes %s tokens, "+
		"and the window of %s allows %s. Send a new message to go on, or "+largerWindow,
		chat.Number(p.used), chat.Number(p.Model.Window), chat.Number(p.limit))
	return Plan{Refused: true, Reason: reason}
}

// TooLarge returns the refusal of a request of the given size, with the numbers.
func (v *View) TooLarge(request, fixed int) *chat.Error {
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

// Wait words the end of a sentence about work that takes so many seconds, where 0 means not known.
func Wait(seconds float64) string {
	switch {
	case seconds >= 1:
		return ", in about " + chat.Plural(int(seconds+0.5), "second")
	case seconds > 0:
		return ", in under a second"
	}
	return ""
}
