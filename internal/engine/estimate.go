package engine

// An engine that cannot count a prompt reports its count with the reply. That scales the next estimate.
const (
	// firstScale holds until then. It errs high, since too high an estimate wastes room, and too low a one overflows.
	firstScale = 1.2
	// scaleMargin keeps later estimates a little high too.
	scaleMargin = 1.02
	// Vocabularies differ by no more than this, so a scale outside it comes from a wrong count.
	leastScale, mostScale = 0.5, 3
	// fewestToScale is the smallest count that says more of the text than of the template around it.
	fewestToScale = 200
	// cutShare is the share of its estimate under which a long prompt is taken to have been cut.
	cutShare = 0.8
	// cutRaise is the step by which the scale grows after a cut, which hides the true count.
	cutRaise = 1.2
)

// rawEstimate estimates a request's prompt, before any scale.
func (s *site) rawEstimate(r Request) int {
	const (
		opening      = 16 // the first token, and the header of the reply
		toolPreamble = 80 // the template's words on how to call a tool
	)
	count := s.client.Estimate
	sendsReasoning := s.paid()
	tokens := opening
	if r.Tools != nil {
		tokens += toolPreamble + count(string(r.Tools))
	}
	if s.knownMaker() == Anthropic && r.Native == nil && wantsAnyObject(r) {
		tokens += count(askForObject.Text)
	}
	for _, m := range r.Messages {
		tokens += otherPerMessage + count(m.Text)
		if sendsReasoning {
			tokens += count(m.Reasoning)
		}
		for _, call := range m.Calls {
			tokens += otherPerCall + otherPerObservation + count(call.Arguments)
		}
	}
	return tokens
}

func (s *site) estimate(r Request) int {
	scale, found := s.scales.Get(r.Model)
	if !found {
		scale = firstScale
	}
	return int(scale * float64(s.rawEstimate(r)))
}

// correct scales later estimates by the engine's count of r. A count far under the estimate of a long prompt means
// that the engine cut the prompt without a word, as Ollama does, so the estimate was too low and not too high.
func (s *site) correct(r Request, counted, window int) {
	if counted < fewestToScale || r.Media() > 0 {
		return
	}
	raw := float64(s.rawEstimate(r))
	scale := scaleMargin * float64(counted) / raw
	if was, found := s.scales.Get(r.Model); found {
		estimated := was * raw
		long := estimated > float64(window)/2
		if long && !s.paid() && float64(counted) < cutShare*estimated {
			scale = was * cutRaise
		}
	}
	s.scales.Add(r.Model, min(max(scale, leastScale), mostScale))
}
