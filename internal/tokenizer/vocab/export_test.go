package vocab

import (
	"context"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/tokenizer/token"
)

// KeptModels is how many models' counters stay in memory.
const KeptModels = keptModels

// SplitterOfEachName returns token's splitter for each of llama.cpp's names that has a rule.
func SplitterOfEachName() map[string]string {
	splitters := map[string]string{}
	for _, r := range rules {
		for _, name := range r.names {
			splitters[name] = r.splitter
		}
	}
	return splitters
}

// Probe returns the check that a vocabulary must pass at start.
func Probe(ctx context.Context, client *engine.Client) (func(*token.Vocabulary) error, error) {
	counts, err := countProbes(ctx, client, chat.Model{})
	return counts.check, err
}
