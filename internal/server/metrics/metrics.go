// Package metrics counts what the server does, for Prometheus.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"precis/internal/engine"
)

const namespace = "precis"

// secondsBuckets run from 10 ms, a cached prompt, to ten minutes, a long one on a CPU.
var secondsBuckets = prometheus.ExponentialBuckets(0.01, 3, 11)

// Metrics is one server's Prometheus registry. It is safe for concurrent use.
type Metrics struct {
	registry                             *prometheus.Registry
	tokens, compactions, edits, requests *prometheus.CounterVec
	queued, firstToken, request          prometheus.Histogram
}

// New returns metrics at zero.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector())
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.tokens = m.counter("tokens_total", "Tokens that the engine read, had cached, or wrote.",
		"kind", "computed", "cached", "generated")
	m.compactions = m.counter("compactions_total", "Compactions, by how they ended.",
		"outcome", "summary", "fold", "digest", "rejected", "abandoned")
	m.edits = m.counter("edits_total", "Other edits that shortened a prompt.",
		"kind", "mask", "clip")
	m.requests = m.counter("engine_requests_total", "Requests to the engine for a completion.",
		"outcome", "ok", "failed")
	m.queued = m.seconds("queue_seconds", "Wait for a turn at the engine.")
	m.firstToken = m.seconds("prompt_seconds", "The engine's time over a prompt.")
	m.request = m.seconds("request_seconds", "Time of a whole request to the engine, with its wait.")
	return m
}

// counter adds a counter with one label. Each of its values shows from the start, so that rate() starts from zero.
func (m *Metrics) counter(name, help, label string, values ...string) *prometheus.CounterVec {
	options := prometheus.CounterOpts{Namespace: namespace, Name: name, Help: help}
	counter := promauto.With(m.registry).NewCounterVec(options, []string{label})
	for _, value := range values {
		counter.WithLabelValues(value)
	}
	return counter
}

func (m *Metrics) seconds(name, help string) prometheus.Histogram {
	options := prometheus.HistogramOpts{Namespace: namespace, Name: name, Help: help, Buckets: secondsBuckets}
	return promauto.With(m.registry).NewHistogram(options)
}

// Gauge adds a gauge that calls read at each scrape.
func (m *Metrics) Gauge(name, help string, read func() int) {
	options := prometheus.GaugeOpts{Namespace: namespace, Name: name, Help: help}
	promauto.With(m.registry).NewGaugeFunc(options, func() float64 { return float64(read()) })
}

// Called counts a finished call to the engine.
func (m *Metrics) Called(o engine.Outcome) {
	outcome := "ok"
	if o.Err != nil {
		outcome = "failed"
	}
	m.requests.WithLabelValues(outcome).Inc()
	m.queued.Observe(o.Queued.Seconds())
	m.request.Observe(o.Took.Seconds())
	if o.Usage == nil {
		return
	}
	m.addTokens("computed", o.Usage.Prompt-o.Usage.Cached)
	m.addTokens("cached", o.Usage.Cached)
	m.addTokens("generated", o.Usage.Reply)
	m.firstToken.Observe(o.Usage.PromptMS * time.Millisecond.Seconds())
}

// addTokens ignores a count below zero, which an engine may report and on which a counter would panic.
func (m *Metrics) addTokens(kind string, n int) {
	m.tokens.WithLabelValues(kind).Add(float64(max(n, 0)))
}

// Edited counts an edit of a view: a mask, a clip, or one of the outcomes of a compaction.
func (m *Metrics) Edited(what string) {
	if what == "mask" || what == "clip" {
		m.edits.WithLabelValues(what).Inc()
	} else {
		m.compactions.WithLabelValues(what).Inc()
	}
}

// Handler serves the metrics.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
