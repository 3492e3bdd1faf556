package live

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/live/frame"
	"precis/internal/turn"
)

// Notify publishes the update of a job that builds the conversation's prompt.
func (c *Conversation) Notify(update turn.Update) {
	event := Event{State: State(update.Stage), Notice: update.Notice}
	if d := update.Delta; d != nil {
		event.Delta = &Delta{Text: d.Text, Reasoning: d.Reasoning, Progress: (*Progress)(d.Progress)}
	}
	if update.Gauge != nil {
		event.Gauge = GaugeOf(update.Gauge)
	}
	c.Publish(event)
}

// Outdates reports whether the settings have changed since a gauge was counted.
func (c *Conversation) Outdates(gauge *frame.Gauge) bool {
	log := c.Log()
	since := log[min(gauge.Basis.Seq, len(log)):]
	return slices.ContainsFunc(since, func(e chat.Entry) bool { return e.ChangesSettings() })
}

// GaugeOf returns what listeners are told of a gauge.
func GaugeOf(g *turn.Gauge) *frame.Gauge {
	counter := frame.Counter{Vocabulary: g.Counter.Vocabulary, Estimate: g.Counter.Estimate}
	return &frame.Gauge{Gauge: g.Gauge, Basis: g.Basis, Counter: counter, AwaitsConsent: g.AwaitsConsent}
}
