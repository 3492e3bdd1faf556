package recall

import "math"

// spread gathers the mean and the standard deviation of some numbers.
type spread struct{ count, sum, squares float64 }

func (s *spread) add(value float32) {
	s.count++
	s.sum += float64(value)
	s.squares += float64(value) * float64(value)
}

func (s *spread) mean() float32 { return float32(s.sum / max(s.count, 1)) }

func (s *spread) deviation() float32 {
	n := max(s.count, 1)
	return float32(math.Sqrt(max(s.squares/n-s.sum*s.sum/n/n, 0)))
}

// standardise turns scores into standard deviations from their mean.
func standardise(scores []float32) {
	var all spread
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
