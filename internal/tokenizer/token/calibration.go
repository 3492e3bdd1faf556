package token

const (
	fade         = 0.97  // what is left of earlier lessons after each new one: half, after about 23
	fullWeightAt = 200   // tokens; a shorter text teaches less, since one token more or less is much of it
	pull         = 0.002 // toward the usual costs: enough to settle a feature that no lesson has, and no more
	fitRounds    = 200   // of adjusting each cost in turn
	leastShare   = 0.25  // of its usual cost that a feature keeps, so that no kind of text is ever free
)

// Calibration fits an estimate to an engine's counts, by least squares on the relative error.
// The zero value is ready to use.
type Calibration struct {
	// The normal equations: products × costs = targets.
	products [features][features]float64
	targets  [features]float64
}

// Learn notes that the engine counts text as tokens. Earlier lessons slowly fade.
func (c *Calibration) Learn(text string, tokens int) {
	if tokens == 0 {
		return
	}
	found := measure(text)
	n := float64(tokens)
	weight := min(n/fullWeightAt, 1) / (n * n) // dividing by n² makes the error relative
	for i := range found {
		for j := range found {
			c.products[i][j] = fade*c.products[i][j] + weight*found[i]*found[j]
		}
		c.targets[i] = fade*c.targets[i] + weight*found[i]*n
	}
}

// Estimate returns the best fit so far. A feature that has not been met keeps its usual cost.
func (c *Calibration) Estimate() Estimate {
	usual := Usual()
	fit := usual
	for range fitRounds {
		for i := range fit {
			fit[i] = c.bestCost(i, &fit, usual[i])
		}
	}
	return fit
}

// bestCost solves the equation of feature i, with the other costs as they are in fit.
func (c *Calibration) bestCost(i int, fit *Estimate, usual float64) float64 {
	prior := pull / (usual * usual)
	unexplained := c.targets[i] + prior*usual
	for j := range fit {
		if j != i {
			unexplained -= c.products[i][j] * fit[j]
		}
	}
	return max(unexplained/(c.products[i][i]+prior), leastShare*usual)
}
