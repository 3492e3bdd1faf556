package main

import (
	"testing"

	"precis/internal/lab"
)

// checkGauges wants the last gauge before each reply to be the engine's count of that reply's prompt.
func checkGauges(t *testing.T, all frames) {
	t.Helper()
	gauge := frame{}
	for _, f := range all {
		if f.is("gauge") {
			gauge = f
			sum := 0
			for _, tokens := range f.Parts {
				sum += tokens
			}
			lab.True(t, f.Exact && sum == f.Used, "the gauge is %+v", f)
		} else if f.is("assistant") {
			lab.Equal(t, "the gauge before a request", gauge.Used, f.Usage.Prompt)
		}
	}
}

func TestTheGaugeFollowsAnEngineThatRestartsSmaller(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192, "--workspace", t.TempDir()).talk(300)
	c := s.open("")
	lab.True(t, c.opened.last().Window == 8192 && c.opened.last().Parts["tools"] > 300, "the first gauge is %+v", c.opened.last())
	checkGauges(t, c.say(lab.Seed(1).Chinese(500)))
	before := c.turns(9).only("gauge").last()

	s.engine.Restart(lab.Must(lab.Tiny("gemma3"))(t), 2048)
	after := c.until("gauge").last()
	lab.True(t, after.Window == 2048 && after.Parts["tools"] == 0 && after.Counter.Vocabulary != before.Counter.Vocabulary, "the gauge is %+v", after)
	checkGauges(t, c.say("Still there?"))
	lab.True(t, s.lastStep().Body["tools"] == nil && !s.lastStep().Refused, "a model without tools did not chat")
	lab.Equal(t, "refused", len(s.Requests(func(r lab.Request) bool { return r.Refused && !r.IsWarming() })), 0)
}
