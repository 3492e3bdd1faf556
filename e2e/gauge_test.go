package e2e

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
			lab.Equal(t, "the gauge is exact", f.Exact, true)
			lab.Equal(t, "the sum of its parts", sum, f.Used)
		} else if f.is("assistant") {
			lab.Equal(t, "the gauge before a request", gauge.Used, f.Usage.Prompt)
		}
	}
}

func TestTheGaugeFollowsAnEngineThatRestartsSmaller(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192, "--workspace", t.TempDir()).talk(300)
	c := s.open("")
	lab.Equal(t, "the first window", c.opened.last().Window, 8192)
	lab.Above(t, "tokens of tools", c.opened.last().Parts["tools"], 300)
	checkGauges(t, c.say(lab.Seed(1).Chinese(500)))
	before := c.turns(9).only("gauge").last()

	s.engine.Restart(lab.Model(t, "gemma3"), 2048)
	after := c.until("gauge").last()
	lab.Equal(t, "the new window", after.Window, 2048)
	lab.Equal(t, "tokens of tools for a model that has none", after.Parts["tools"], 0)
	lab.Differs(t, "the vocabulary", after.Counter.Vocabulary, before.Counter.Vocabulary)
	checkGauges(t, c.say("Still there?"))
	lab.Equal(t, "the tools sent", s.lastStep().Body["tools"], nil)
	lab.Equal(t, "refused", len(s.Requests(func(r lab.Request) bool { return r.Refused && !r.IsWarming() })), 0)
}

func TestTheGaugeFollowsASettingWhileTheModelAnswers(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).replies(lab.Reply{Text: "Well, ", Wait: lab.Never})
	c := s.open("")
	lab.Equal(t, "the threshold", c.post("Hello.").until("delta").only("gauge").last().Threshold, 3072)
	c.send(object{"type": "settings", "settings": object{"threshold": 50}})
	lab.Equal(t, "the new threshold", c.until("gauge").last().Threshold, 2048)
	lab.Equal(t, "and in another tab", s.open(c.id).opened.last().Threshold, 2048)
}

func TestTheGaugeHasARequestThatIsAnsweredInParts(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).talk(300)
	c := s.open("")
	c.turns(6)
	c.send(object{"type": "settings", "settings": object{"audit": true}}).until("gauge")
	begun := c.post("What did I ask?").until("part")
	lab.Above(t, "gauges before the first part", len(begun.only("gauge")), 0)
}
