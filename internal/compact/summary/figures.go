package summary

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// minDigits makes a figure one that must have been said. A smaller one may well be the model's own count.
const minDigits = 3

var (
	// figure is digits in groups, as in 2,490.50 or 2 490.
	figure    = regexp.MustCompile(`\d+([,.'’\p{Zs}]\d+)*`)
	digitsRun = regexp.MustCompile(`\d+`)
)

// withoutInventions drops the sentences of a summary that have a figure which the conversation never had.
func withoutInventions(text string, v *window.View) string {
	unsaid := map[string]bool{}
	for _, digits := range digitsRun.FindAllString(text, -1) {
		if len(digits) >= minDigits {
			unsaid[digits] = true
		}
	}
	for source := range sources(v) {
		if len(unsaid) == 0 {
			return text
		}
		maps.DeleteFunc(unsaid, func(digits string, _ bool) bool { return strings.Contains(source, digits) })
		for _, said := range figure.FindAllString(source, -1) {
			joined := strings.Join(digitsRun.FindAllString(said, -1), "")
			maps.DeleteFunc(unsaid, func(digits string, _ bool) bool { return strings.Contains(joined, digits) })
		}
	}
	invents := func(sentence string) bool {
		return slices.ContainsFunc(digitsRun.FindAllString(sentence, -1), func(digits string) bool { return unsaid[digits] })
	}
	return strings.TrimSpace(strings.Join(slices.DeleteFunc(slices.Collect(sentences(text)), invents), ""))
}

// sources yields the texts from which a summary may have its figures, the oldest last.
func sources(v *window.View) iter.Seq[string] {
	return func(yield func(string) bool) {
		if !yield(v.Setup.System) || !yield(v.Text()) {
			return
		}
		for e := range chat.NewestMessages(v.Path) {
			if !yield(e.Message.WithCalls()) {
				return
			}
		}
	}
}
