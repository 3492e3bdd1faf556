package eval

import "math"

// Marks is what an arm got right, over some attempts.
type Marks struct{ Steps, Results Rate }

// Mark counts the checks of attempts.
func Mark(attempts ...Attempt) (m Marks) {
	for _, attempt := range attempts {
		for _, check := range attempt.Checks {
			if check.IsResult {
				m.Results.add(check.Right)
			} else {
				m.Steps.add(check.Right)
			}
		}
	}
	return m
}

// Paired compares two arms on the same cases.
type Paired struct {
	Both, OnlyFirst, OnlySecond, Neither int // checks that were right
	Better, Worse, Level                 int // cases, by whether the first arm had more checks right
}

// Pair compares two arms' attempts, which are at the same cases in the same order.
func Pair(first, second []Attempt) (p Paired) {
	for i, attempt := range first {
		lead := p.OnlyFirst - p.OnlySecond
		for j, check := range attempt.Checks {
			p.count(check.Right, second[i].Checks[j].Right)
		}
		switch now := p.OnlyFirst - p.OnlySecond; {
		case now > lead:
			p.Better++
		case now < lead:
			p.Worse++
		default:
			p.Level++
		}
	}
	return p
}

func (p *Paired) count(first, second bool) {
	switch {
	case first && second:
		p.Both++
	case first:
		p.OnlyFirst++
	case second:
		p.OnlySecond++
	default:
		p.Neither++
	}
}

// Chance returns how often two equally good arms would differ this much, either way: the exact sign test.
// It counts cases and not checks, since the checks of one case tend to fail together.
func (p Paired) Chance() float64 {
	differing := p.Better + p.Worse
	tail := 0.0
	logTerm := -float64(differing) * math.Ln2 // logarithms, since a term may be too small for a float
	for k := range min(p.Better, p.Worse) + 1 {
		tail += math.Exp(logTerm)
		logTerm += math.Log(float64(differing-k) / float64(k+1))
	}
	return min(2*tail, 1)
}
