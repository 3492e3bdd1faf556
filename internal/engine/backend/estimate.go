package backend

import (
	"context"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/chat"
)

const (
	// initialScale holds until the first reply. It errs high: a high estimate wastes room, but a low one overflows.
	initialScale = 1.2
	// scaleMargin keeps later estimates a little high too.
	scaleMargin = 1.02
	// Tokenizers differ by no more than this, so a scale outside the range comes from a wrong count.
	minScale, maxScale = 0.5, 3
	// minCalibration is the smallest prompt, in tokens, that says more about the text than about the template.
	minCalibration = 200
	// truncatedShare is the share of its estimate under which a long prompt is taken to have been truncated.
	truncatedShare = 0.8
	// truncatedRaise is the factor by which the scale grows after a truncation, which hides the true count.
	truncatedRaise = 1.2
)

// Estimator implements Count and CountText for an engine that cannot count a prompt before it is sent.
// It scales a generic estimate for each model by the count that came with the model's last reply.
type Estimator struct {
	conn   *Conn
	added  func(Request) string
	scales *lru.Cache[string, float64] // by model name
}

// NewEstimator returns an estimator. Added, if not nil, returns text that the backend adds to a request's prompt.
func NewEstimator(conn *Conn, added func(Request) string) *Estimator {
	return &Estimator{conn: conn, added: added, scales: NewCache[float64](MaxModels)}
}

// Count implements Backend.
func (e *Estimator) Count(_ context.Context, _ Description, r Request) (int, error) {
	scale, found := e.scales.Get(r.Model)
	if !found {
		scale = initialScale
	}
	return int(scale * e.unscaled(r)), nil
}

// CountText implements Backend.
func (e *Estimator) CountText(_ context.Context, _ Description, text string) (int, error) {
	return e.conn.Estimate(text), nil
}

// Calibrate updates a model's scale from the usage of a reply, which may be nil.
//
// A count far under the estimate of a long prompt means that a local engine truncated the prompt silently, as Ollama
// does. The estimate was then too low, not too high.
func (e *Estimator) Calibrate(x *Exchange, usage *chat.Usage) {
	if usage == nil || usage.Prompt < minCalibration || x.Media() > 0 {
		return
	}
	counted, unscaled := float64(usage.Prompt), e.unscaled(x.Request)
	scale := scaleMargin * counted / unscaled
	if previous, found := e.scales.Get(x.Model); found {
		estimated := previous * unscaled
		long := estimated > float64(x.Description.Window)/2
		if long && !e.conn.Paid && counted < truncatedShare*estimated {
			scale = previous * truncatedRaise
		}
	}
	e.scales.Add(x.Model, min(max(scale, minScale), maxScale))
}

func (e *Estimator) unscaled(r Request) float64 {
	const (
		opening      = 16 // the BOS token, and the header of the reply
		toolPreamble = 80 // the template's instructions on how to call a tool
	)
	count := e.conn.Estimate
	tokens := opening
	if r.Tools != nil {
		tokens += toolPreamble + count(string(r.Tools))
	}
	if e.added != nil {
		if text := e.added(r); text != "" {
			tokens += count(text)
		}
	}
	for _, m := range r.Messages {
		tokens += assumedPerMessage + count(m.Text)
		if e.conn.Paid { // only services are sent old reasoning
			tokens += count(m.Reasoning)
		}
		for _, call := range m.Calls {
			tokens += assumedPerCall + assumedPerObservation + count(call.Arguments)
		}
	}
	return float64(tokens)
}
