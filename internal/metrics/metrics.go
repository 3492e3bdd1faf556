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

// Metrics is one server's figures. It is safe for concurrent use.
type Metrics struct {
	registry                    *prometheus.Registry
	tokens, compactions, edits  *prometheus.CounterVec
	requests                    *prometheus.CounterVec
	queued, firstToken, request prometheus.Histogram
}

// New returns metrics at zero.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help, label string, values ...string) *prometheus.CounterVec {
		c := promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Namespace: "precis", Name: name, Help: help}, []string{label})
		for _, value := range values {
			c.WithLabelValues(value)
		}
		return c
	}
	seconds := func(name, help string) prometheus.Histogram {
		return promauto.With(m.registry).NewHistogram(prometheus.HistogramOpts{Namespace: "precis", Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.01, 3, 11)})
	}
	m.tokens = counter("tokens_total", "Tokens that the engine read, had cached, or wrote.", "kind", "computed", "cached", "generated")
	m.compactions = counter("compactions_total", "Compactions, by how they ended.", "outcome", "summary", "digest", "rejected", "abandoned")
	m.edits = counter("edits_total", "Other edits that made room.", "kind", "mask", "clip")
	m.requests = counter("engine_requests_total", "Requests to the engine for a completion.", "outcome", "ok", "failed")
	m.queued, m.firstToken = seconds("queue_seconds", "Wait for a turn at the engine."), seconds("prompt_seconds", "The engine's time over a prompt.")
	m.request = seconds("request_seconds", "Time of a whole request to the engine, with its wait.")
	return m
}

// Gauge adds a figure that is read when it is asked for.
func (m *Metrics) Gauge(name, help string, read func() int) {
	promauto.With(m.registry).NewGaugeFunc(prometheus.GaugeOpts{Namespace: "precis", Name: name, Help: help}, func() float64 { return float64(read()) })
}

// Called counts a finished call to the engine.
func (m *Metrics) Called(o engine.Outcome) {
	m.requests.WithLabelValues(map[bool]string{true: "ok", false: "failed"}[o.Err == nil]).Inc()
	m.queued.Observe(o.Queued.Seconds())
	m.request.Observe(o.Took.Seconds())
	if u := o.Usage; u != nil {
		for kind, n := range map[string]int{"computed": u.Prompt - u.Cached, "cached": u.Cached, "generated": u.Reply} {
			m.tokens.WithLabelValues(kind).Add(float64(max(n, 0)))
		}
		m.firstToken.Observe(u.PromptMS * time.Millisecond.Seconds())
	}
}

// Edited counts an edit of a view: a mask, a clip, or one of the outcomes of a compaction.
func (m *Metrics) Edited(what string) {
	if what == "mask" || what == "clip" {
		m.edits.WithLabelValues(what).Inc()
	} else {
		m.compactions.WithLabelValues(what).Inc()
	}
}

// Handler serves the figures.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
