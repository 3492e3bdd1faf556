package e2e

import (
	"testing"

	"precis/internal/lab"
)

func TestPinsSurviveEveryRound(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--system", "Rule zero.").talk(200)
	c := s.open("")
	c.say("Nice day.")
	pinned := c.say("The   hall\nis booked.").only("user").last()
	c.say("It seats forty.")
	c.revise("pin", pinned.Seq, "")
	c.compact(1)
	c.revise("pin", 0, "Budget: 40 €")
	c.compact(5)
	turn := c.say("Write it.")
	sent := s.lastStep().Text()
	lab.Contains(t, sent, "Rule zero.", "The   hall\nis booked.", "Budget: 40 €")
	lab.Lacks(t, sent, "Nice day")
	lab.True(t, turn.only("gauge").last().Parts["pinned"] > 20, "the gauge is %+v", turn.only("gauge").last().Parts)
	checkGauges(t, turn)

	entries := len(s.entries(c.id))
	lab.Contains(t, c.refused(object{"type": "pin", "text": lab.Seed(1).Prose(1000)}),
		"Pins would take 1,", "may take 1,024")
	lab.Equal(t, "entries", len(s.entries(c.id)), entries)
	c.revise("undo", pinned.Seq+4, "")
	lab.Lacks(t, s.view(c), "Pinned by the user, from")
}
