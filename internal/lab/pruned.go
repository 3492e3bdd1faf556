package lab

import (
	"maps"
	"slices"
	"strings"
)

// Pruned is the family for tests that need an engine but no particular vocabulary. It has Qwen3's template, splitter
// and control tokens, and about an eighth of its other tokens. Loading a whole vocabulary, in the engine, in Précis and
// in the browser, takes longer than most tests do.
//
// Prose counts exactly as it does for Qwen3. Other text takes somewhat more tokens.
const Pruned = "qwen3-pruned"

// prune keeps the most frequent tokens, and every token that is part of a role's name or a word of Prose. BPE builds
// a word only from parts of it, so those words are tokenized as before.
func prune(lent *tokenizerFile) object {
	const frequent = 20_000 // BPE numbers its tokens by falling frequency
	const space = "Ġ"       // as a byte-level vocabulary spells it
	words := "system user assistant" + space + strings.Join(english, space)
	ids := lent.Model.Vocab
	vocab := map[string]int{}
	for _, token := range slices.SortedFunc(maps.Keys(ids), func(a, b string) int { return ids[a] - ids[b] }) {
		if ids[token] < frequent || strings.Contains(words, token) {
			vocab[token] = len(vocab)
		}
	}
	kept := func(token string) bool {
		_, ok := vocab[token]
		return ok
	}
	var merges []string
	for _, merge := range lent.merges() {
		if left, right, _ := strings.Cut(merge, " "); kept(left) && kept(right) && kept(left+right) {
			merges = append(merges, merge)
		}
	}
	for i := range lent.Added {
		lent.Added[i].ID = len(vocab) + i
	}
	return object{"added_tokens": lent.Added, "model": object{"type": "BPE", "vocab": vocab, "merges": merges}}
}
