package ladder

import (
	"context"
	"math"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/statement"
	"precis/internal/compact/window"
)

// Stand-ins with which the ladder runs where there is no engine or model: in the preview, the benchmarks and the tests.

// Estimating returns a Ladder.Count that adds the view's own estimate, times scale, to the fixed part of load.
func Estimating(load window.Load, scale float64) func(context.Context, *window.View) (window.Load, error) {
	return func(_ context.Context, view *window.View) (window.Load, error) {
		estimated := load
		estimated.Used = load.Fixed() + int(math.Round(float64(view.Size())*scale))
		return estimated, nil
	}
}

// Filler returns words that say nothing, and take close to so many tokens and no more.
func Filler(rules *window.Rules, tokens int) string {
	const (
		sentence      = "The work went on as it was planned. "
		leastPerPiece = 4 // tokens in the sentence, under any vocabulary
	)
	tokens = max(tokens, 0)
	return rules.Fit(strings.Repeat(sentence, tokens/leastPerPiece+1), tokens)
}

// LikelySummary is a Ladder.Summarise whose filler is as long as the model's summary is likely to be.
func LikelySummary(_ context.Context, task Task) (Summary, error) {
	return Summary{Text: Filler(&task.View.Rules, task.Likely)}, nil
}

// LikelyCarry is a Ladder.Carry whose filler is as long as what Carry is likely to write.
// Carry reads the whole log, which is too slow for every keystroke.
func LikelyCarry(view *window.View, entry *chat.Entry, plan *planner.Plan) {
	keepFindings(view, entry)
	if entry.Compaction != nil {
		entry.Compaction.Ledger = Filler(&view.Rules, plan.Ledger-window.LedgerFrame)
		statement.CarryOn(view, entry.Compaction, plan.Standing-window.StandingFrame)
	}
}
