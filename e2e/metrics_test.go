package e2e

import (
	"regexp"
	"strconv"
	"testing"

	"precis/internal/lab"
)

func (s *server) metric(name string) float64 {
	found := regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(name) + ` (\S+)$`).FindStringSubmatch(s.get("/metrics"))
	lab.True(s.t, found != nil, "there is no metric %s", name)
	return lab.Must(strconv.ParseFloat(found[1], 64))(s.t)
}

func TestMetricsAgreeWithTheEngine(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--workspace", files(t, 20, 250)).replies(reading(20)...)
	turn := s.open("").say("Read every file.")
	lab.Eventually(t, "the tokens computed are the engine's", func() bool {
		return s.metric(`precis_tokens_total{kind="computed"}`) == float64(s.computed())
	})
	lab.Equal(t, "compactions", s.metric(`precis_compactions_total{outcome="fold"}`),
		float64(len(turn.only("compaction"))))
	lab.Equal(t, "masks", s.metric(`precis_edits_total{kind="mask"}`), float64(len(turn.only("mask"))))
	lab.Above(t, "cached tokens", s.metric(`precis_tokens_total{kind="cached"}`), 0)
	lab.Above(t, "requests timed", s.metric("precis_request_seconds_count"), 20)
	lab.Equal(t, "sockets", s.metric("precis_sockets"), 1)
}
