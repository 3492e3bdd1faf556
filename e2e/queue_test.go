package e2e

import (
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

	"precis/internal/chat"
	"precis/internal/lab"
)

func withFile(text, name, content string) object {
	return object{"type": "send", "text": text, "attachments": []object{{"name": name, "data": []byte(content)}}}
}

func TestAMessageWithFilesWaitsItsTurnOrIsWithdrawn(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	s := scripted(t, 4096).replies(lab.Reply{Text: "Slow", Wait: release}, lab.Reply{Text: "Read."})
	c := s.open("")
	c.post("First.").until("delta")
	c.send(withFile("Never mind.", "secret.txt", "The code is 4471.")).until("queued")
	unwanted := c.until("queued").last()
	c.send(withFile("Read this.", "tides.txt", "High water at six."))
	c.send(object{"type": "undo", "seq": unwanted.Seq, "key": "back"}).until("done")
	close(release)
	c.until("idle")

	lab.Contains(t, s.lastStep().Last(), "High water at six.", "Read this.")
	lab.Lacks(t, encoded(s.Requests(nil)), "4471", "Never mind")
	lab.Contains(t, c.refused(object{"type": "undo", "seq": unwanted.Seq}), "no longer waiting")
	lab.Equal(t, "waiting after a restart", len(chat.Waiting(s.stop().start().entries(c.id))), 0)
}

func TestAWithdrawnMessageGoesBackIntoTheBoxWithItsFiles(t *testing.T) {
	release := make(chan struct{})
	s := scripted(t, 4096).replies(lab.Reply{Text: "Slow", Wait: release}, lab.Reply{Text: "Read."})
	b := s.visit("/").ready().write("First.").press(input.Enter).sees("#partial", "Slow")
	b.choose("#files", write(t, "tides.txt", "High water\nat six.")).holds("", "tides.txt")
	b.write("Read this.").press(input.Enter).sees("#queue .file", "tides.txt").holds("").accessible("queued")
	b.write("And more.").click("#queue [value=undo]").holds("Read this.\n\nAnd more.", "tides.txt")
	b.await(`!$("#queue > *")`).press(input.Enter).sees("#queue", "And more.")

	b.click("[data-edit]").press(input.Enter).sees("#refused", "still running")
	close(release)
	b.sees("#thread", "Read.").idle().await(`!$(".refusal")`).sees("#thread .file", "2 lines").accessible("file-card")
	lab.Contains(t, s.lastStep().Last(), "[Attached file: tides.txt]\nHigh water\nat six.", "And more.")
}

// crashDuring kills the server once the reply that has begun has had time to be saved, and starts it again.
func (s *server) crashDuring(c *client) *server {
	c.until("delta")
	time.Sleep(2 * time.Second) // all that a crash may lose
	return s.kill().start()
}

func TestACrashKeepsTheReplyThatWasArriving(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).replies(
		lab.Reply{Reasoning: "Think.", Text: "The first half", Wait: lab.Never},
		lab.Reply{Text: " and more", Wait: lab.Never},
	)
	c := s.open("")
	last := func() *chat.Message {
		log := s.entries(c.id)
		return chat.LastMessage(chat.Path(log, len(log))).Message
	}
	s.crashDuring(c.post("Go."))
	lab.Eventually(t, "the reply is back", func() bool { return last().Text == "The first half" })
	lab.Equal(t, "its reasoning", last().Reasoning, "Think.")
	lab.Contains(t, s.get("/c/"+c.id), "This reply is incomplete", `value="retry"`, `value="continue"`)

	s.crashDuring(s.open(c.id).send(object{"type": "continue"}))
	lab.Eventually(t, "the longer reply is back", func() bool { return last().Text == "The first half and more" })
	length := len(s.entries(c.id))
	s.kill().start().open(c.id).send(object{"type": "switch", "seq": length}).until("idle")
	lab.Equal(t, "entries, of which the switch is one", len(s.entries(c.id)), length+1)
}

func TestASavedReplyGoesWithItsConversation(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).replies(lab.Reply{Text: "A xylophone", Wait: lab.Never})
	c := s.open("").post("Go.")
	lab.Eventually(t, "the reply is saved", func() bool { return s.onDisk("xylophone") })
	c.send(object{"type": "delete"}).until("deleted")
	lab.Equal(t, "the reply is on disk", s.onDisk("xylophone"), false)
}

func TestAfterACrashTheFirstQuestionIsAnsweredBeforeTheQueue(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).replies(lab.Reply{Text: "Half", Wait: lab.Never})
	c := s.open("")
	s.crashDuring(c.post("First.").post("Second.")).echo()
	s.open(c.id).until("idle")
	var said []string
	for _, e := range s.entries(c.id) {
		if e.Kind == chat.KindMessage {
			said = append(said, e.Message.Text)
		}
	}
	lab.Equal(t, "the thread", encoded(said), `["First.","Half","Re First.","Second.","Re Second."]`)
}
