package e2e

import (
	"strings"
	"testing"

	"precis/internal/lab"
)

// computed returns the tokens that the engine has read.
func (s *server) computed() (n int) {
	for _, request := range s.Requests(nil) {
		n += request.Computed
	}
	return n
}

func TestBetweenRareEditsEachPromptExtendsTheLast(t *testing.T) {
	t.Parallel()
	computed := map[string]int{}
	for flag, allowed := range map[string]int{"--masking=batched": 8, "--cache-shift": 0} {
		s := scripted(t, 6144, flag, "--journal", "0").working(40)
		o := s.outsider("Be brief.", "Mend the build.")
		o.work(60, 200)
		rereads := s.Requests(func(r lab.Request) bool { return r.Computed > 700 })
		lab.AtMost(t, flag+": prompts read again", len(rereads), allowed)
		lab.Above(t, flag+": summaries", s.summaries(), 0)
		computed[flag] = s.computed()
	}
	lab.True(t, computed["--cache-shift"] < computed["--masking=batched"], "computed: %v", computed)
}

func TestAnEngineThatDoesNotShiftIsFoundOut(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, lab.StartTiny(t, lab.Pruned, 4096, "--no-cache-prompt"), "--cache-shift").working(20)
	o := s.outsider("Be brief.", "Mend the build.")
	o.work(18, 200)
	lab.True(t, s.open(o.id()).opened.last().Basis.Rules.Model.NoShift, "masks are still taken to be free")
}

func TestRoomIsMadeAndTheCacheWarmedWhileAToolRuns(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--journal", "0").working(700)
	o := s.outsider("Be brief.", "Mend the build.")
	for prepared := false; !prepared; {
		lab.True(t, len(o.messages) < 40, "no room was ever made between requests")
		o.work(1, 5)
		lab.Eventually(t, "the tool has run", func() bool {
			return strings.Contains(s.get("/c/"+o.id()), `data-state="idle"`)
		})
		log := s.entries(o.id())
		prepared = log[len(log)-1].Compaction != nil
	}
	lab.Eventually(t, "the cache is warm", func() bool { return len(s.Requests(lab.Request.IsWarming)) > 0 })
	s.outsider("Write a title.", lab.Seed(1).Prose(50)).ask() // a side request
	summaries := s.summaries()
	o.ask()
	lab.Above(t, "summaries before the request", summaries, 0)
	lab.Below(t, "tokens still to be read", s.lastStep().Computed, 100)
}
