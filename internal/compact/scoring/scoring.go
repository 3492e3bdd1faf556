// Package scoring has the arithmetic that the rankings of passages and of tools share.
package scoring

import "math"

// IDF returns BM25's inverse document frequency: high for a term that few have, and highest if none has it.
func IDF(having, all int) float64 {
	return math.Log(1 + (float64(all-having)+0.5)/(float64(having)+0.5))
}

// BM25 holds the parameters of that ranking.
type BM25 struct {
	K1 float64 // how soon a repeated term stops counting
	B  float64 // how much length counts against a text
}

// Weight returns what a term counts for, beside its IDF, in a text whose length is a multiple of the mean.
func (p BM25) Weight(frequency, length float64) float64 {
	return frequency * (p.K1 + 1) / (frequency + p.K1*(1-p.B+p.B*length))
}

// Stats accumulates the mean and the standard deviation of some numbers.
type Stats struct{ count, sum, squares float64 }

// Add counts one more number.
func (s *Stats) Add(value float64) {
	s.count++
	s.sum += value
	s.squares += value * value
}

// Mean is 0 if there are no numbers.
func (s *Stats) Mean() float64 { return s.sum / max(s.count, 1) }

// Deviation is 0 if they are all the same.
func (s *Stats) Deviation() float64 {
	return math.Sqrt(max(s.squares/max(s.count, 1)-s.Mean()*s.Mean(), 0))
}

// Standard returns a value's z-score: its distance from the mean in standard deviations, or 0 if there are none.
func (s *Stats) Standard(value float64) float64 {
	deviation := s.Deviation()
	if deviation == 0 {
		return 0
	}
	return (value - s.Mean()) / deviation
}

// Standardise turns scores into z-scores, unless they are all the same.
func Standardise(scores []float32) {
	var all Stats
	for _, score := range scores {
		all.Add(float64(score))
	}
	mean, deviation := float32(all.Mean()), float32(all.Deviation())
	if deviation == 0 {
		return
	}
	for i := range scores {
		scores[i] = (scores[i] - mean) / deviation
	}
}
