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
	account := Account{Window: window}
	undone := chat.Undone(path)
	freed := 0        // by all edits so far
	forSummaries := 0 // read since the last step
	for i := range path {
		e := &path[i]
		switch {
		case undone[e.Seq]:
		case e.Compaction != nil && e.Compaction.Journal != nil:
			freed += e.Compaction.Before - e.Compaction.After
		case e.Compaction != nil:
			var usage chat.Usage
			usage.Add(e.Compaction.Usage)
			freed += e.Compaction.Before - e.Compaction.After
			forSummaries += usage.Prompt - usage.Cached
			account.Summaries++
			account.Written += usage.Reply
		case e.Mask != nil:
			freed += e.Mask.Before - e.Mask.After
		case e.Kind == chat.KindMessage && e.Message.Usage != nil:
			usage := e.Message.Usage
			account.Steps = append(account.Steps, Step{
				Context:  usage.Prompt,
				Computed: usage.Prompt - usage.Cached + forSummaries,
				Whole:    usage.Prompt + freed,
			})
			forSummaries = 0
		}
	}
	return account
}

// Total adds the steps up.
func (a *Account) Total() (total Step) {
	for _, step := range a.Steps {
		total.Context += step.Context
		total.Computed += step.Computed
		total.Whole += step.Whole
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
	const slidingPercent = 75 // such a client keeps the rest of the window for the reply
	saved := 0
	for _, step := range a.Steps {
		if step.Whole > a.Window {
			saved += share(a.Window, slidingPercent) - step.Computed
		}
	}
	summarising := int(float64(a.Written) * ReplyCost(speed))
	return max(saved-summarising, 0)
}

// Bill returns what the prompts and summaries cost, and what the prompts would have with nothing taken out
// and each extending the last.
func (a *Account) Bill(prices chat.Prices) (paid, unmanaged float64) {
	total := a.Total()
	paid = prices.Of(total.Computed, max(total.Context-total.Computed, 0), a.Written)
	unmanaged = prices.Of(a.Floor(), total.Whole-a.Floor(), 0)
	return paid, unmanaged
}
