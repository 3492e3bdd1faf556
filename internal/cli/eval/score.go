package eval

import (
	"fmt"
	"math"
)

// Rate is how many of some trials went well.
type Rate struct{ Good, Of int }

func (r *Rate) add(good bool) {
	r.Of++
	if good {
		r.Good++
	}
}

// String gives the percentage with its 95% Wilson interval.
func (r Rate) String() string {
	if r.Of == 0 {
		return "-"
	}
	const z = 1.96 // standard deviations that hold 95%
	n := float64(r.Of)
	p := float64(r.Good) / n
	shrink := 1 + z*z/n
	middle := (p + z*z/(2*n)) / shrink
	half := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)) / shrink
	return fmt.Sprintf("%.0f%% (%.0f–%.0f)", 100*p, 100*max(middle-half, 0), 100*(middle+half))
}

// Score is an arm's rates: right answers, and facts in the prompt, over all and for some sorts of probe.
type Score struct {
	Right, InPrompt, Pins, Synonyms, Unseen Rate
	Copied                                  Rate            // answers that have words which code put in the prompt
	Evidence                                Rate            // passages in the prompt
	Kinds                                   map[string]Rate // right answers, by the kind of probe
}

// Tally scores outcomes.
func Tally(outcomes []Outcome) (s Score) {
	s.Kinds = map[string]Rate{}
	for _, o := range outcomes {
		kind := s.Kinds[o.Kind]
		kind.add(o.Right)
		s.Kinds[o.Kind] = kind
		s.Evidence.Good += o.Evidence.Good
		s.Evidence.Of += o.Evidence.Of
		s.Copied.add(o.Copied)
		s.Right.add(o.Right)
		s.InPrompt.add(o.InPrompt)
		if o.Kind == "pin" {
			s.Pins.add(o.InPrompt)
		}
		if o.Synonym {
			s.Synonyms.add(o.InPrompt)
		}
		if o.Set == "unseen" {
			s.Unseen.add(o.InPrompt)
		}
	}
	return s
}
