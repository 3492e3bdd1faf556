package e2e

import (
	"testing"

	"precis/internal/lab"
)

func TestBranches(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	c.say("First.")
	c.send(object{"type": "setup", "setup": object{"system": "Be a pirate.", "sampling": object{"temperature": 0.1}}})
	c.compact(1)
	compacted := s.echo().view(c)

	edited := c.send(object{"type": "edit", "seq": 1, "text": "Second."}).until("idle")
	lab.Equal(t, "the view after an edit before the cut", s.lastStep().Text(), "Be a pirate.\nSecond.\n")
	lab.Equal(t, "the temperature", s.lastStep().Body["temperature"], any(0.1))
	lab.Contains(t, edited.only("user").last().HTML, "2 / 2")
	lab.Contains(t, s.get("/c/"+c.id+"?at=1"), "First.", "not the active branch")

	s.replies(lab.Reply{Text: "Hal", Finish: "length"}, lab.Reply{Text: "f done."})
	c.send(object{"type": "regenerate"}).until("idle")
	longer := c.send(object{"type": "continue"}).until("idle").only("assistant").last()
	lab.Equal(t, "the prefill", s.lastStep().Text(), "Be a pirate.\nSecond.\nHal\n")
	lab.Equal(t, "the continued reply", longer.Text, "Half done.")
	lab.Contains(t, longer.HTML, "3 / 3")

	c.revise("switch", 1, "")
	lab.Equal(t, "the first branch, with its summary", s.kill().start().view(c), compacted)
}
