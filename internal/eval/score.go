package eval

import (
	"fmt"
	"math"
)

// Rate is how many of some trials went well.
type Rate struct{ Good, Of int }

func (r *Rate) add(good bool) {
	if r.Of++; good {
		r.Good++
	}
}

// String gives the percentage with its 95% Wilson interval.
func (r Rate) String() string {
	if r.Of == 0 {
		return "-"
	}
	const z = 1.96
	n, p := float64(r.Of), float64(r.Good)/float64(r.Of)
	middle, half := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
	return fmt.Sprintf("%.0f%% (%.0f–%.0f)", 100*p, 100*max(middle-half, 0), 100*(middle+half))
}

// Score is an arm's rates: right answers, and facts in the prompt, over all and for some sorts of probe.
type Score struct {
	Right, InPrompt, Pins, Synonyms, Unseen Rate
}

// Tally scores outcomes.
func Tally(outcomes []Outcome) (s Score) {
	for _, o := range outcomes {
		s.Right.add(o.Right)
		for rate, counts := range map[*Rate]bool{&s.InPrompt: true, &s.Pins: o.Kind == "pin", &s.Synonyms: o.Synonym, &s.Unseen: o.Set == "unseen"} {
			if counts {
				rate.add(o.InPrompt)
			}
		}
	}
	return s
}
