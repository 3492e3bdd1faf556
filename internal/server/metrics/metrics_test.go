package metrics

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

func scrape(m *Metrics) string {
	answer := httptest.NewRecorder()
	m.Handler().ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	return answer.Body.String()
}

func TestCallsAndEditsAreCounted(t *testing.T) {
	m := New()
	m.Called(engine.Outcome{Usage: &chat.Usage{Prompt: 100, Cached: 70, Reply: 5}})
	m.Called(engine.Outcome{Err: errors.New("gone")})
	m.Edited("mask")
	m.Edited("summary")
	m.Gauge("sockets", "Open WebSockets.", func() int { return 3 })
	lab.Contains(t, scrape(m),
		`precis_tokens_total{kind="computed"} 30`,
		`precis_tokens_total{kind="cached"} 70`,
		`precis_engine_requests_total{outcome="failed"} 1`,
		`precis_edits_total{kind="mask"} 1`,
		`precis_edits_total{kind="clip"} 0`,
		`precis_compactions_total{outcome="summary"} 1`,
		`precis_sockets 3`)
}

func TestMoreCachedTokensThanThePromptHasCountAsNoneComputed(t *testing.T) {
	m := New()
	m.Called(engine.Outcome{Usage: &chat.Usage{Prompt: 10, Cached: 11}})
	lab.Contains(t, scrape(m), `precis_tokens_total{kind="computed"} 0`)
}
