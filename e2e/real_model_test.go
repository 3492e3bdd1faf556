package e2e

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestARealModelGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	s := newServer(t, "--engine", lab.Start(t, lab.Trained(t), 2048).URL).start()
	ask := func(tokens int) (*client, string) {
		c := s.open("").send(object{
			"type":  "setup",
			"setup": object{"sampling": object{"max_tokens": tokens, "temperature": 0}},
		})
		return c, c.say("What is the capital of France?").only("assistant").last().Text
	}
	_, whole := ask(6)
	c, half := ask(3)
	lab.Differs(t, "the shorter reply", half, "")
	lab.Below(t, "its length", len(half), len(whole))
	lab.Equal(t, "the longer reply", c.send(object{"type": "continue"}).until("idle").only("assistant").last().Text, whole)
}

// A real model takes minutes on a CPU for the sixty turns in 2,048 tokens that "./task soak" asks for.
func TestARealModelHoldsAChatInASmallWindow(t *testing.T) {
	t.Parallel()
	turns, window := fromEnvironment("PRECIS_TURNS", 6), fromEnvironment("PRECIS_TURNS_WINDOW", 1024)
	engine := lab.Start(t, lab.Trained(t), window, "--seed", "1")
	s := newServer(t, "--engine", engine.URL).start()
	c := s.open("")
	c.send(object{"type": "settings", "settings": object{"summary_words": 40, "summary_tokens": 120}})
	// On a CPU, each word takes its time.
	c.send(object{"type": "setup", "setup": object{"sampling": object{"max_tokens": 8}}})
	all := c.say("Here are my notes for a quiz. " + lab.Seed(1).Prose(100))
	things := strings.Split("rivers,bread,the moon,bees,bicycles,volcanoes,tea,libraries,snow,violins", ",")
	aspects := []string{
		"the history of",
		"a myth about",
		"the future of",
		"the science of",
		"a fact about",
		"why people like",
	}
	for i := range turns - 1 {
		aspect, thing := aspects[i/len(things)%len(aspects)], things[i%len(things)]
		notes := lab.Seed(2 + i).Prose(window / turns) // so that the chat outgrows the window
		question := fmt.Sprintf("More notes: %s For the quiz, tell me %s %s.", notes, aspect, thing)
		all = append(all, c.say(question)...)
	}
	checkGauges(t, all)
	for _, reply := range all.only("assistant") {
		lab.Differs(t, "a reply", reply.Text, "")
		lab.Below(t, "tokens of a prompt and its reply", reply.Usage.Prompt+reply.Usage.Reply, window)
	}
	compactions := all.only("compaction")
	lab.Above(t, "compactions", len(compactions), 0)
	lab.Equal(t, "replies", len(all.only("assistant")), turns)
	t.Logf("%d compactions; the last: %q %s", len(compactions), compactions.last().Summary, compactions.last().Digest)

	view := s.get("/api/conversations/" + c.id + "/view")
	for range 2 {
		lab.Equal(t, "markers", strings.Count(s.get("/c/"+c.id), `data-marker="compaction"`), len(compactions))
		lab.Equal(t, "the view", s.get("/api/conversations/"+c.id+"/view"), view)
		s.kill().start()
	}
}
