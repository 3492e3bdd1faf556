package eval

import (
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestEveryFactIsToldBeforeTheLastChapter(t *testing.T) {
	for seed := range 5 {
		story := Tell(seed, 1000, func(text string) int { return len(text) / 4 })
		var told strings.Builder
		for _, chapter := range story.Chapters[:Compactions-1] {
			for _, turn := range chapter {
				for _, m := range turn.Messages {
					told.WriteString(m.Text + "\n")
				}
			}
		}
		lab.AtLeast(t, "probes", len(story.Probes), 100)
		for _, probe := range story.Probes {
			lab.Contains(t, told.String(), probe.value)
			lab.Lacks(t, probe.Question, probe.value)
		}
	}
}

func TestAnAnswerCountsOnlyWithTheCorrectedValue(t *testing.T) {
	probe := Probe{subject: "gate", value: "4821", outdated: "1733"}
	for answer, right := range map[string]bool{"It is 4,821.": true, "It is 1733.": false, "1733 or 4821": false} {
		lab.Equal(t, answer, probe.answeredBy(answer), right)
	}
	lab.True(t, probe.isIn("The Gate's code is 4821."), "a value beside its subject is not found")
	lab.True(t, !probe.isIn("The gate is red.\nValues: 4821"), "a bare value counts")
}

// The intervals are Wilson's, as tables of statistics give them.
func TestARateHasItsInterval(t *testing.T) {
	for want, rate := range map[string]Rate{"50% (40–60)": {50, 100}, "0% (0–28)": {0, 10}, "-": {}} {
		lab.Equal(t, "the rate", rate.String(), want)
	}
}
