package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/engine"
	"precis/internal/lab"
)

func TestALongChatCompactsWhenATurnEndsAndShowsItAtOnce(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(200)
	c := s.open("")
	all := c.turns(30)
	checkGauges(t, all)
	lab.AtLeast(t, "compactions", len(all.only("compaction")), 3)
	for i, f := range all {
		if !f.is("compaction") {
			continue
		}
		lab.AtLeast(t, "tokens before a compaction", f.Before, 4096*3/4)
		lab.Below(t, "tokens after it", f.After, f.Before*8/10)
		lab.Differs(t, "its summary", f.Summary, "")
		lab.Equal(t, "the state while it ran", all[:i].only("status").last().State, "compacting")
		next := all[i+1]
		lab.Equal(t, "the next frame", next.Type, "gauge")
		lab.Equal(t, "the next gauge", next.Used, f.After)
		lab.Above(t, "the summary in that gauge", next.Parts["summary"], 0)
	}
	for _, request := range s.Requests(lab.IsStep)[1:] {
		if request.Prompt >= 1500 { // a shorter one follows a compaction
			lab.Below(t, "tokens read again", request.Computed, 700)
		}
	}

	page := s.get("/c/" + c.id)
	lastMarker := strings.LastIndex(page, `data-marker="compaction"`)
	lastKept := strings.Index(page, fmt.Sprintf(`id="e%d"`, all.only("compaction").last().Seq-1))
	lab.Above(t, "the marker's place in the page", lastMarker, 0)
	lab.Below(t, "the marker's place, against a message that was kept", lastMarker, lastKept)
	lab.Equal(t, "the idle gauge", all.only("gauge").last().Used, s.countView(c))
}

// countView returns the engine's own count of what the model now sees.
func (s *server) countView(c *client) int {
	view := gjson.Get(s.view(c), "{messages,tools}").Raw
	client := &engine.Client{URL: s.engine.URL}
	rendered := lab.Must(client.Get(s.t.Context(), "/apply-template", []byte(view)))(s.t)
	return lab.Must(client.CountPrompt(s.t.Context(), "", gjson.GetBytes(rendered, "prompt").Str))(s.t)
}

func TestCompactOnRequest(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192).talk(200)
	c := s.open("")
	c.say("Hello.")
	lab.Contains(t, c.send(object{"type": "compact"}).until("idle").only("notice").texts(), "Nothing was compacted: ")
	lab.Equal(t, "summaries paid for", s.summaries(), 0)

	c.turns(9)
	release := make(chan struct{})
	s.Answer(func(lab.Request) lab.Reply { return lab.Reply{Text: "Summary.", Wait: release} })
	lab.Equal(t, "status", s.status("POST", "/api/chat/compact", `{"conversation":"`+c.id+`"}`), http.StatusAccepted)
	close(release)
	lab.Equal(t, "summary", c.until("idle").only("compaction").last().Summary, "Summary.")
	lab.Equal(t, "an unknown conversation", s.status("POST", "/api/chat/compact", `{"conversation":"x"}`),
		http.StatusNotFound)
	lab.Equal(t, "no conversation", s.status("POST", "/api/chat/compact", `{`), http.StatusBadRequest)
}

func TestMessagesSentDuringACompactionAreAnsweredOnceInOrder(t *testing.T) {
	t.Parallel()
	for _, then := range []string{"wait", "stop", "drop", "kill"} {
		s := scripted(t, 8192).talk(200)
		c := s.open("")
		c.turns(8)
		release := make(chan struct{})
		s.Answer(func(r lab.Request) lab.Reply {
			if r.IsSummary() {
				return lab.Reply{Text: "Summary.", Wait: release}
			}
			return lab.Reply{Text: "Re " + r.Last()}
		})
		c.send(object{"type": "compact"}).until("compacting")
		for _, text := range []string{"one", "two"} {
			c.send(object{"type": "send", "key": text, "text": text}).until("queued")
		}
		c.send(object{"type": "send", "key": "one", "text": "one"}).until("stored")
		lab.Equal(t, "waiting on the page", strings.Count(s.get("/c/"+c.id), "Waiting for its turn"), 2)
		switch then {
		case "wait":
			close(release)
		case "stop":
			c.send(object{"type": "stop"})
		case "drop":
			lab.OK(t, c.conn.CloseNow())
			c = s.open(c.id)
			close(release)
		case "kill":
			c = s.kill().start().open(c.id)
		}
		c.until("idle")
		log := s.open(c.id).opened
		lab.Equal(t, then, log.only("message")[16:].texts(), "one|Re one|two|Re two")
		wasFinished := then == "wait" || then == "drop"
		lab.Equal(t, then+": compacted", len(log.only("compaction")) == 1, wasFinished)
	}
}

func TestASummaryIsEditedRegeneratedAndUndone(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(250)
	c := s.open("")
	c.say("The key is in vault/k7.pem on host-12.")
	c.turns(4)
	whole := s.view(c)
	first := c.send(object{"type": "compact"}).until("idle").only("compaction").last()
	edited := c.revise("summary", first.Seq, "They talked about <keys>.").only("compaction").last()
	lab.Contains(t, s.view(c), "They talked about \\u003ckeys")
	lab.Contains(t, edited.HTML, "You wrote this summary", "<del>the village</del>", "<ins>&lt;keys&gt;</ins>")

	s.replies(lab.Reply{})
	again := c.revise("resummarise", edited.Seq, "the keys").only("compaction").last()
	lab.Contains(t, s.Requests(nil)[len(s.Requests(nil))-1].Last(), "Give most room to this: the keys",
		"User: The key is in")
	lab.Equal(t, "markers", strings.Count(s.get("/c/"+c.id), `data-marker="compaction"`), 1)
	lab.Contains(t, c.refused(object{"type": "undo", "seq": first.Seq}), "Undo it first")
	for _, compaction := range []frame{again, edited, first} {
		c.revise("undo", compaction.Seq, "")
	}
	lab.Equal(t, "the view", s.kill().start().view(c), whole)

	s.talk(250)
	c = s.open(c.id)
	last := c.send(object{"type": "settings", "settings": object{"tail": 0, "ledger": 0}}).turns(6).only("compaction")[0]
	c.turns(2)
	entries := len(s.entries(c.id))
	lab.Contains(t, c.refused(object{"type": "undo", "seq": last.Seq}), "the window of 4,096 allows",
		"Nothing was changed")
	lab.Equal(t, "entries", len(s.entries(c.id)), entries)
	lab.Contains(t, gjson.Get(s.get(fmt.Sprint("/api/conversations/", c.id, "/loss/", last.Seq)), "lost").Raw,
		`{"text":"vault/k7.pem","seq":1}`)
}

func TestAnotherEngineWritesTheSummaryToTheUsersPrompt(t *testing.T) {
	t.Parallel()
	writer := lab.NewScript(t, lab.StartTiny(t, "gemma3", 2048))
	s := scripted(t, 4096, "--summary-engine", writer.URL, "--summary-words", "40", "--summary-prompt",
		"Sum up in {words} words.").talk(250)
	lab.Equal(t, "the summary", s.open("").compact(1).Summary, "Noted.")
	lab.Contains(t, writer.Requests(nil)[0].Last(), "User: Question 0.", "Sum up in 40 words.")
	lab.Equal(t, "requests to the main engine", len(s.Requests(lab.IsStep)), 4)
}
