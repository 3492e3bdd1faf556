package recall

import (
	_ "embed"
	"iter"
	"slices"
	"strings"
)

//go:embed examples.txt
var examplesFile string

// examples yields each example, and whether it is a rule.
func examples() iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for line := range strings.Lines(examplesFile) {
			sign, text, _ := strings.Cut(strings.TrimSpace(line), " ")
			if sign != "#" && !yield(text, sign == "+") {
				return
			}
		}
	}
}

func exampleTexts() (texts []string) {
	for text := range examples() {
		texts = append(texts, text)
	}
	return texts
}

// ownSentences yields the sentences of a request that the user is likely to have typed.
func ownSentences(text string) iter.Seq[string] {
	const ownBytes = 600 // at either end of a message; what lies between is taken to be pasted
	return func(yield func(string) bool) {
		for start, end := range spans(text, 0) {
			sentence := strings.TrimSpace(text[start:end])
			own := start < ownBytes || end > len(text)-ownBytes
			if own && sentence != "" && !yield(sentence) {
				return
			}
		}
	}
}

// unembeddedSentences returns up to so many of the examples and the user's sentences that lack a vector.
func (x *Index) unembeddedSentences(most int) (texts []string) {
	m := &x.meaning
	for _, mark := range x.marks[m.sifted:] {
		if mark.message != nil && mark.message.IsRequest() {
			m.sentences = slices.AppendSeq(m.sentences, ownSentences(mark.message.Text))
		}
	}
	m.sifted = len(x.marks)
	looked := 0
	for ; looked < len(m.sentences) && len(texts) < most; looked++ {
		if m.vectors[KeyOf(m.sentences[looked])] == nil {
			texts = append(texts, m.sentences[looked])
		}
	}
	m.sentences = m.sentences[looked-len(texts):] // those that had one are dropped
	copy(m.sentences, texts)
	return texts
}

// Likeness says how like a rule a sentence is: 0 as the average example that is none, and 1 as the average rule.
type Likeness func(sentence string) float32

// Likeness judges by the vectors that the index has. It is nil until the examples have theirs.
func (x *Index) Likeness() Likeness {
	var rules, others []Vector
	for text, isRule := range examples() {
		vector := x.meaning.vectors[KeyOf(text)]
		switch {
		case vector == nil:
			return nil
		case isRule:
			rules = append(rules, vector)
		default:
			others = append(others, vector)
		}
	}
	towardsRules := direction(others, rules)
	low, high := meanDot(towardsRules, others), meanDot(towardsRules, rules)
	return func(sentence string) float32 {
		vector := x.meaning.vectors[KeyOf(sentence)]
		if len(vector) != len(towardsRules) || high <= low {
			return 0
		}
		return (float32(dot(towardsRules, vector)) - low) / (high - low)
	}
}

// direction returns the vector from the mean of some to the mean of others.
func direction(from, to []Vector) Vector {
	sum := make([]float32, len(to[0]))
	for _, vector := range from {
		vector.addTo(sum, -1/float32(len(from)))
	}
	for _, vector := range to {
		vector.addTo(sum, 1/float32(len(to)))
	}
	return Quantise(sum)
}

func meanDot(a Vector, all []Vector) (mean float32) {
	for _, b := range all {
		mean += float32(dot(a, b)) / float32(len(all))
	}
	return mean
}
