package window

import "precis/internal/chat"

// Step is what one request for a reply cost, in tokens.
type Step struct {
	Context  int // in its prompt
	Computed int // that the engine read for it, with those of any summary since the step before
	Whole    int // that its prompt would have had with nothing taken out
}

// Account is what a conversation cost the engine.
type Account struct {
	Window    int
	Steps     []Step
	Summaries int
	Written   int // tokens in the summaries
}

// AccountOf returns the engine's own figures for the replies on path.
func AccountOf(path []chat.Entry, window int) Account {
	a, freed, computed := Account{Window: window}, 0, 0
	undone := chat.Undone(path)
	for i := range path {
		switch e := &path[i]; {
		case undone[e.Seq]:
		case e.Compaction != nil:
			var u chat.Usage
			u.Add(e.Compaction.Usage)
			freed, computed = freed+e.Compaction.Before-e.Compaction.After, computed+u.Prompt-u.Cached
			a.Summaries, a.Written = a.Summaries+1, a.Written+u.Reply
		case e.Mask != nil:
			freed += e.Mask.Before - e.Mask.After
		case e.Kind == chat.KindMessage && e.Message.Usage != nil:
			u := e.Message.Usage
			a.Steps, computed = append(a.Steps, Step{u.Prompt, computed + u.Prompt - u.Cached, u.Prompt + freed}), 0
		}
	}
	return a
}

// Total adds the steps up.
func (a *Account) Total() (total Step) {
	for _, s := range a.Steps {
		total = Step{total.Context + s.Context, total.Computed + s.Computed, total.Whole + s.Whole}
	}
	return total
}

// Floor returns the tokens of the whole history: what an engine with an endless window would have read.
func (a *Account) Floor() int {
	if len(a.Steps) == 0 {
		return 0
	}
	return a.Steps[len(a.Steps)-1].Whole
}

// Saved returns the engine's time saved, in prompt tokens, against dropping the oldest messages at each step.
// Once the history is past the window, that changes the start of every prompt, so all of it is read again.
// The time that summaries took is taken off.
func (a *Account) Saved(speed chat.Speed) int {
	saved := 0
	for _, s := range a.Steps {
		if s.Whole > a.Window {
			saved += a.Window*3/4 - s.Computed // such a client keeps room for the reply
		}
	}
	return max(saved-int(float64(a.Written)*ReplyCost(speed)), 0)
}

// Bill returns what the prompts and summaries cost, and what the prompts would have with nothing taken out
// and each extending the last.
func (a *Account) Bill(prices chat.Prices) (paid, unmanaged float64) {
	const million = 1e6
	total, floor := a.Total(), float64(a.Floor())
	paid = float64(total.Computed)*prices.Fresh + float64(max(total.Context-total.Computed, 0))*prices.Cached + float64(a.Written)*prices.Output
	return paid / million, (floor*prices.Fresh + (float64(total.Whole)-floor)*prices.Cached) / million
}
