package proxy

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

// uniqueWords finds what client.words has made.
var uniqueWords = regexp.MustCompile(`\w+/\w+/\d+`)

// check wants the model to get all that the last request says, and nothing that the client has not said or has taken
// back. The client's history has grown by a step since.
func (c *client) check() {
	c.t.Helper()
	shown := c.shown()
	said := c.sent
	if c.keeps() {
		said = c.said[:len(c.said)-2]
	}
	var want []string
	for _, m := range said {
		want = append(want, uniqueWords.FindAllString(m.Text, -1)...)
	}
	for _, words := range uniqueWords.FindAllString(shown, -1) {
		var found bool
		for !found && len(want) > 0 {
			found, want = want[0] == words, want[1:]
		}
		lab.True(c.t, found, "request %d of %s shows %s, which is not its own or out of order", c.requests, c.name, words)
	}
	stubs := len(c.history.sent.Messages) - 1 // a stub is for an old result
	for i, m := range c.sent {
		if c.keeps() && m.Role == chat.Tool && i < stubs && len(m.Text) < 100 {
			continue
		}
		for line := range strings.Lines(m.Text) {
			for _, part := range strings.Split(line, " [Step") {
				lab.True(c.t, strings.Contains(shown, strings.TrimSpace(part)),
					"request %d of %s lacks %q", c.requests, c.name, part)
			}
		}
	}
}

func TestEveryHabitMakesOneRunThatStoresWhatWasSaid(t *testing.T) {
	const steps, learning = 40, 14
	for _, group := range habitGroups {
		for name, habit := range group {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				for _, dropped := range bothChoices {
					p, _ := newProxy(t)
					checkSettles(newClient(t, p, "a", habit).choosing(dropped), learning, steps)
				}
			})
		}
	}
}

func TestHabitsCombine(t *testing.T) {
	const steps, learning = 26, 16
	for seed := range lab.Seeds(12) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			p, _ := newProxy(t)
			c := newClient(t, p, "a", randomHabits(t, lab.Seed(seed), 4)...)
			checkSettles(c.choosing(bothChoices[seed%2]), learning, steps)
		})
	}
}

// checkSettles wants each request, once the client's habits are known, to add only its step to the last one's branch.
func checkSettles(c *client, learning, steps int) {
	t := c.t
	c.work(1).check()
	conversation := c.conversation
	for c.requests < steps {
		before, system := c.path, c.history.setup.System
		c.work(1).check()
		lab.Equal(t, "the conversation", c.conversation, conversation)
		if c.requests <= learning {
			continue
		}
		added := lab.Must(c.proxy.store.Log(t.Context(), conversation, chat.LastSeq(before)))(t)
		lab.Equal(t, "where they were added", added[0].Parent, chat.LastSeq(before))
		added = added[1:] // the reply to the request before
		if !c.keeps() {
			added = slices.DeleteFunc(added, func(e chat.Entry) bool { return e.Kind != chat.KindMessage })
		}
		lab.Equal(t, fmt.Sprint("entries added by request ", c.requests), len(added), 2)
		lab.True(t, c.history.setup.System == system, "the system prompt changed at request %d", c.requests)
		lab.Equal(t, "the newest message", chat.LastMessage(c.path).Message.Text, c.said[len(c.said)-3].Text)
		lab.AtMost(t, "reminders shown", strings.Count(c.shown(), "<reminder>"), 2)
	}
	log := lab.Must(c.proxy.store.Log(t.Context(), conversation, 0))(t)
	lab.Below(t, "bytes stored", bytesOf(t, log), 3*bytesOf(t, c.said))
}

// randomHabits takes one from each group, so many times in five.
func randomHabits(t testing.TB, r lab.Random, chance int) (habits []habit) {
	for _, group := range habitGroups {
		if name := lab.Pick(r, slices.Sorted(maps.Keys(group))...); r.IntN(5) < chance {
			t.Log("habit:", name)
			habits = append(habits, group[name])
		}
	}
	return habits
}

// edit changes what the client has said, among the newest steps, which every habit sends whole.
func (c *client) edit(r lab.Random) {
	steps := (len(c.said) - 2) / 2
	if steps < 6 {
		return
	}
	reply := len(c.said) - 2*(1+r.IntN(3))
	switch r.IntN(6) {
	case 0:
		c.said[reply+1].Text = c.result("Reworded")
	case 1:
		c.said[reply+1].Text = c.words("Shortened")
	case 2:
		c.said[reply].Text = c.words("Rephrased")
	case 3:
		c.said = slices.Delete(c.said, reply, reply+2)
	case 4:
		c.said = c.said[:reply]
	case 5: // in other words each time, or it would be a line that keeps changing
		c.said[0].Text = c.words(fmt.Sprintf("%cPersona", 'A'+c.requests%26)) + "\n" + rules
	}
}

func TestClientsWithOneOpeningNeverMixAndNoEditIsHidden(t *testing.T) {
	for seed := range lab.Seeds(16) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := lab.Seed(seed)
			p, _ := newProxy(t)
			habits := randomHabits(t, r, 2)
			var clients []*client
			for _, name := range []string{"a", "b", "c"} {
				c := newClient(t, p, name, habits...).choosing(bothChoices[seed/2%2])
				c.scripted = seed%2 == 0
				clients = append(clients, c)
			}
			for range 70 {
				c := lab.Pick(r, clients...)
				if r.IntN(5) == 0 {
					c.edit(r)
				}
				c.work(1).check()
			}
		})
	}
}
