package recall

import (
	"cmp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
)

// leastLikeness makes a sentence a rule. Lower, it would take in many requests that are meant for one reply alone.
const leastLikeness = 0.7

// rule is a sentence that may lay down or withdraw one.
type rule struct {
	line     string
	cued     bool
	likeness float32
	kept     bool
}

// Standing returns, oldest first, the sentences in which the user laid down or withdrew a rule and which v no longer
// shows. Those with a cue are taken first, from the newest back, and none is passed over, so that a rule never comes
// without its withdrawal. Then come the others that are most like rules, if likeness is not nil.
func Standing(v *window.View, budget int, likeness Likeness) string {
	rules, budget := newestRules(v, budget, likeness)
	likeliest := slices.Clone(rules)
	slices.SortStableFunc(likeliest, func(a, b *rule) int { return cmp.Compare(b.likeness, a.likeness) })
	for _, r := range likeliest {
		if !r.cued && budget > 0 {
			budget -= v.Count(r.line) + 1
			r.kept = budget >= 0
		}
	}
	var lines []string
	for _, r := range slices.Backward(rules) {
		if r.kept {
			lines = append(lines, r.line)
		}
	}
	return strings.Join(lines, "\n")
}

// newestRules returns rules from the newest back, until those with a cue have spent the budget, and what they leave.
func newestRules(v *window.View, budget int, likeness Likeness) (rules []*rule, left int) {
	seen := map[string]bool{}
	for e := range chat.NewestMessages(v.Path) {
		if budget <= 0 {
			break
		}
		if !e.IsRequest() || v.Shows(e.Seq, 0, 0) {
			continue
		}
		for _, r := range slices.Backward(rulesIn(e.Message.Text, likeness)) {
			if seen[r.line] {
				continue
			}
			seen[r.line] = true
			if r.cued {
				budget -= v.Count(r.line) + 1
				r.kept = budget >= 0
			}
			rules = append(rules, r)
		}
	}
	return rules, budget
}

func rulesIn(request string, likeness Likeness) (rules []*rule) {
	for sentence := range ownSentences(request) {
		r := rule{line: "- " + sentence, cued: !isQuestion(sentence) && hasCue(sentence, ruling)}
		if likeness != nil {
			r.likeness = likeness(sentence)
		}
		if r.cued || r.likeness >= leastLikeness {
			rules = append(rules, &r)
		}
	}
	return rules
}
