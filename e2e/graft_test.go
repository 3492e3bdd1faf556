package e2e

import (
	"testing"

	"precis/internal/lab"
)

func TestWhatWasSetSurvivesRegenerateAndEdit(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	pinned := c.say("The hall is booked.").only("user").last()
	c.compact(1)
	last := c.say("And the cake?").only("user").last()
	c.revise("pin", pinned.Seq, "")
	c.revise("pin", 0, "Budget: 40 €")
	c.revise("summary", 0, "My own summary.")
	held := []string{"The hall is booked.", "Budget: 40 €", "My own summary."}

	c.send(object{"type": "regenerate"}).until("idle")
	lab.Contains(t, s.lastStep().Text(), held...)
	c.send(object{"type": "edit", "seq": last.Seq, "text": "And the band?"}).until("idle")
	lab.Contains(t, s.lastStep().Text(), held...)
	lab.Lacks(t, s.lastStep().Text(), "cake")
	lab.Contains(t, s.get("/c/"+c.id), "My own summary.")

	c.revise("pin", 0, "Set on the second branch.")
	c.revise("switch", last.Seq, "")
	lab.Contains(t, s.view(c), append(held, "cake", "Set on the second branch.")...)
}

func TestAChangeToAProxiedRunHoldsWhileTheModelAnswers(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(5)
	o := s.outsider("Be brief.", "Go.")
	o.work(3, 100)
	c := s.open(o.id())
	asked, changed, answered := make(chan struct{}), make(chan struct{}), make(chan struct{})
	s.Answer(func(lab.Request) lab.Reply {
		close(asked)
		<-changed
		return calling("read_file", `{"path": "slow.py"}`)
	})
	go func() {
		defer close(answered)
		o.work(1, 100)
	}()
	<-asked
	c.send(object{"type": "pin", "text": "Mind the gap."}).until("pin")
	c.send(object{"type": "settings", "settings": object{"masking": "eager", "keep": 1}}).until("settings")
	close(changed)
	<-answered
	s.working(5)
	o.ask()
	lab.Contains(t, s.lastStep().Text(), "Mind the gap.", "MASKED")
}
