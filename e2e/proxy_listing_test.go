package e2e

import (
	"fmt"
	"testing"

	"precis/internal/lab"
)

func TestOneShotRequestsDoNotCrowdOutChats(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).echo()
	s.open("").say("My own chat.")
	var last *outsider
	for i := range 60 {
		last = s.outsider("Classify.", fmt.Sprintf("Ticket %d.", i))
		last.ask()
	}
	history := s.get("/history")
	lab.Contains(t, history, "My own chat.", "60 one-shot requests", "Ticket 59.")
	lab.Lacks(t, history, "Ticket 58.")
	lab.Contains(t, s.get("/history?one-shots=1"), "Ticket 58.", "deleted after 30 days", "Select all 60")
	lab.Equal(t, "the API's list", len(s.dial().ask(object{"type": "list"}).Array()), 50)

	last.messages = append(last.messages, saying("user", "And its urgency?"))
	last.ask()
	lab.Contains(t, s.get("/"), "My own chat.", "Ticket 59.")
	lab.Contains(t, s.get("/history"), "59 one-shot requests")
}

func TestARunIsNamedByItsTaskAndHasItsHelpersUnderIt(t *testing.T) {
	s := scripted(t, 4096).working(5)
	session := []string{"X-Some-Session-Id", "one"}
	s.outsider("Write a title.", "Name this: mend the kettle.").ask(session...)
	run := s.outsider("You are an agent.", "<context>The folder is /srv.</context>\nMend the kettle.")
	run.work(2, 5, session...)
	s.outsider("You search.", "Find the fuse.").work(2, 5, append(session, "X-Some-Agent-Id", "a")...)
	s.outsider("You search.", "Find the plug.").work(2, 5, "X-Session-Id", "two", "X-Parent-Session-Id", "one")
	s.outsider("You search.", "Find the pin.").work(2, 5, "X-Session-Id", "three", "X-Parent-Session-Id", "two")
	s.outsider("Classify.", "A ticket.").ask()

	b := s.visit("/history").accessible("runs")
	const rows = `$$(".listed .item > span").map(e => e.textContent).sort().join(" ")`
	lab.Equal(t, "the main list", b.js(rows), "Mend the kettle.")
	b.sees(".under", "4 sub-agents and side requests").follow(".under").accessible("under")
	lab.Equal(t, "under the run", b.js(rows), "Find the fuse. Find the pin. Find the plug. Name this: mend the kettle.")

	s.open(run.id()).send(object{"type": "delete"}).until("deleted")
	lab.Equal(t, "a sub-agent's task is on disk", s.onDisk("find the"), false)
	lab.Contains(t, s.get("/history"), "1 one-shot request")
}
