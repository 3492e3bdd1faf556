package usage

import (
	"math"

	"precis/internal/chat"
)

// Bill is what a conversation cost, in the currency of its prices.
type Bill struct {
	Paid  float64 // by the engine's own figures, with summaries and titles
	Alone float64 // an estimate for the same replies with nothing taken out, each prompt extending the cached last one
}

// Bill returns what the account comes to.
func (a *Account) Bill(prices chat.Prices) Bill {
	bill := Bill{Paid: prices.Of(a.Billed)}
	last := 0 // the step before on the branch, whole
	for _, step := range a.Steps {
		last = max(last-step.Abandoned, 0)
		if step.LooksUp {
			continue // without Précis there would be nothing to look up
		}
		// Past the window, a client must make room somehow. That is taken to cost it nothing.
		alone := chat.Usage{Prompt: min(step.Whole, max(a.Window, step.Context)), Reply: step.Reply}
		alone.Cached = max(alone.Prompt-max(step.Whole-last, 0), 0)
		if last == 0 || step.CacheExpired { // whatever we found cached, the client would have too
			alone.Cached = min(max(step.Context-step.Computed, 0), alone.Prompt)
		}
		if step.Stores {
			alone.Stored = alone.Prompt - alone.Cached
		}
		if step.StoresLong {
			alone.StoredLong = alone.Stored
		}
		bill.Alone += prices.Of(alone)
		last = step.Whole
	}
	return bill
}

// Paid returns what the requests cost, each at the prices of its own model. One without a cost on record is counted at
// the given prices, which are the present model's.
func (a *Account) Paid(prices chat.Prices) float64 { return a.Charged.Cost + prices.Of(a.Unpriced) }

// IsAllAt reports whether every request was paid for at these prices, so that Bill is what really happened.
func (a *Account) IsAllAt(prices chat.Prices) bool {
	const rounding = 1e-6
	return math.Abs(a.Paid(prices)-prices.Of(a.Billed)) <= rounding*a.Paid(prices)
}
