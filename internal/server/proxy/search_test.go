package proxy

import (
	"fmt"
	"slices"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestARunIsFoundByOneEarlyReply(t *testing.T) {
	p, _ := newProxy(t)
	for steps := 2; steps <= 5; steps++ {
		c := newClient(t, p, fmt.Sprint("steps", steps))
		c.said[1].Text = c.words("Task")
		run := c.work(steps).conversation
		c.said[0].Text += "Be kind." // so that no start of the history is stored exactly
		for i := 3; i < len(c.said); i++ {
			c.said[i].Text = c.words("Reworded")
		}
		lab.Equal(t, c.name, c.work(1).conversation, run)
	}
}

// Allocations stand in for time, which a busy machine would not measure well.
func TestASearchDoesNotSlowWithTheRunsThatShareAReply(t *testing.T) {
	p, _ := newProxy(t)
	runs := 0
	workAmong := func(many int) float64 {
		var c *client
		for ; runs < many; runs++ {
			c = newClient(t, p, "a")
			c.scripted = true
			c.said[1].Text = fmt.Sprint("Task ", runs)
			c.work(1)
		}
		c.said[1].Text = "A new task."
		h := c.request()
		return testing.AllocsPerRun(1, func() { lab.Must(p.find(t.Context(), h))(t) })
	}
	few := workAmong(10)
	lab.Below(t, "the work among four times as many", workAmong(40), 1.25*few)
}

func TestASetupThatAlwaysChangesIsStoredNowAndThen(t *testing.T) {
	p, _ := newProxy(t)
	c := newClient(t, p, "a", rewriting(0, func(_ string, n int) string { return lab.Seed(n).Prose(20) })).work(60)
	setups := slices.DeleteFunc(slices.Clone(c.path), func(e chat.Entry) bool { return e.Setup == nil })
	lab.Equal(t, "setups stored", len(setups), 5)
}
