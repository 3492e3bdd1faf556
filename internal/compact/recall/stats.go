package recall

import "math"

// stats accumulates the mean and the standard deviation of some numbers.
type stats struct{ count, sum, squares float64 }

func (s *stats) add(value float32) {
	s.count++
	s.sum += float64(value)
	s.squares += float64(value) * float64(value)
}

func (s *stats) mean() float32 { return float32(s.sum / max(s.count, 1)) }

func (s *stats) deviation() float32 {
	n := max(s.count, 1)
	return float32(math.Sqrt(max(s.squares/n-s.sum*s.sum/n/n, 0)))
}

// standardise turns scores into z-scores: standard deviations from their mean.
func standardise(scores []float32) {
	var all stats
	for _, score := range scores {
		all.add(score)
	}
	mean, deviation := all.mean(), all.deviation()
	if deviation == 0 {
		return
	}
	for id := range scores {
		scores[id] = (scores[id] - mean) / deviation
	}
}
