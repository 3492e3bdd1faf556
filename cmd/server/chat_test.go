package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/web"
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
			lab.True(t, f.Exact && sum == f.Used, "the gauge is %+v", f)
		} else if f.is("assistant") {
			lab.Equal(t, "the gauge before a request", gauge.Used, f.Usage.Prompt)
		}
	}
}

func TestALongChatCompactsWhenATurnEndsAndShowsItAtOnce(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(200)
	c := s.open("")
	all := c.turns(30)
	checkGauges(t, all)
	lab.True(t, len(all.only("compaction")) >= 3, "%d compactions", len(all.only("compaction")))
	for i, f := range all {
		if f.is("compaction") {
			lab.True(t, f.Before >= 3072 && f.After < f.Before*8/10 && f.Summary != "", "compaction: %+v", f)
			lab.Equal(t, "the state while it ran", all[:i].only("status").last().State, "compacting")
			lab.True(t, all[i+1].is("gauge") && all[i+1].Used == f.After && all[i+1].Parts["summary"] > 0, "then came %+v", all[i+1])
		}
	}
	for _, request := range s.Requests(lab.IsStep)[1:] {
		lab.True(t, request.Computed < 700 || request.Prompt < 1500, "%d of %d tokens were read again", request.Computed, request.Prompt)
	}
	page := s.get("/c/" + c.id)
	last := all.only("compaction").last()
	lab.True(t, strings.LastIndex(page, `data-marker="compaction"`) < strings.Index(page, fmt.Sprintf(`id="e%d"`, last.Seq-1)), "the marker is not at the cut")

	var view struct{ Messages, Tools json.RawMessage }
	lab.OK(t, json.Unmarshal([]byte(s.get("/api/conversations/"+c.id+"/view")), &view))
	client := &engine.Client{URL: s.engine.URL}
	var rendered struct{ Prompt string }
	lab.OK(t, json.Unmarshal(lab.Must(client.Get(t.Context(), "/apply-template", fmt.Appendf(nil, `{"messages":%s,"tools":%s}`, view.Messages, view.Tools)))(t), &rendered))
	lab.Equal(t, "the idle gauge", all.only("gauge").last().Used, lab.Must(client.CountPrompt(t.Context(), "", rendered.Prompt))(t))
}

func TestTheGaugeFollowsAnEngineThatRestartsSmaller(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192, "--workspace", t.TempDir()).talk(300)
	c := s.open("")
	lab.True(t, c.opened.last().Window == 8192 && c.opened.last().Parts["tools"] > 300, "the first gauge is %+v", c.opened.last())
	checkGauges(t, c.say(lab.Seed(1).Chinese(500)))
	before := c.turns(9).only("gauge").last()

	s.engine.Restart(lab.Must(lab.Tiny("gemma3"))(t), 2048)
	after := c.until("gauge").last()
	lab.True(t, after.Window == 2048 && after.Parts["tools"] == 0 && after.Counter.Vocabulary != before.Counter.Vocabulary, "the gauge is %+v", after)
	checkGauges(t, c.say("Still there?"))
	lab.True(t, s.lastStep().Body["tools"] == nil && !s.lastStep().Refused, "a model without tools did not chat")
	lab.Equal(t, "refused", len(s.Requests(func(r lab.Request) bool { return r.Refused && !r.IsWarming() })), 0)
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
	lab.Equal(t, "an unknown conversation", s.status("POST", "/api/chat/compact", `{"conversation":"x"}`), http.StatusNotFound)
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
		lab.Equal(t, then+": compacted", len(log.only("compaction")) == 1, then == "wait" || then == "drop")
	}
}

func TestAMessageThatCanNeverFitIsRefusedWithTheNumbers(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	c := s.open("")
	refusal := c.send(object{"type": "send", "key": "big", "text": strings.Repeat(" word", 3000)}).until("idle").only("error").last()
	lab.True(t, refusal.Code == "too_large" && refusal.Key == "big", "got %+v", refusal)
	lab.Contains(t, refusal.Text, "3,005 tokens", "2,048")
	lab.Equal(t, "entries", len(s.entries(c.id)), 0)

	response, page := s.request("POST", "/c/"+c.id, url.Values{"type": {"send"}, "text": {strings.Repeat("mot ", 3000)}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	lab.Equal(t, "status without JavaScript", response.StatusCode, http.StatusRequestEntityTooLarge)
	lab.Contains(t, page, "at most", "mot mot </textarea>")

	s.replies(lab.Reply{Text: "Half a", Finish: "length"})
	turn := c.say("Go on at length.")
	lab.True(t, turn.only("assistant").last().Ending == "cut" && len(turn.only("notice")) == 1, "a cut reply passed in silence")
}

func TestABadFrameGetsAnErrorAndTheSocketLivesOn(t *testing.T) {
	t.Parallel()
	c := scripted(t, 2048).dial()
	for _, bad := range [][2]string{
		{`{"type":"send","text":"a"}`, "Open a conversation first"}, {`nonsense`, "JSON object"}, {`[]`, "JSON object"}, {"\xff\x00", "JSON object"},
		{`{"type":"open","conversation":"nobody"}`, "no conversation"}, {`{"type":"open","after":"1"}`, `"after" cannot be a JSON string`},
		{strings.Repeat("[", 100000), "JSON object"}, {strings.Repeat(" ", web.MaxFrame+1), "limit of 32 MB"}, {`{"type":"open"}`, ""},
		{`{"type":"dance"}`, `"dance"`}, {`{"type":"send","text":" "}`, "empty"}, {`{"type":"approve","id":"x"}`, "no longer waiting"},
		{`{"type":"retry"}`, "nothing to retry"}, {`{"type":"settings","settings":{"keep":-2}}`, "keep is -2"},
	} {
		lab.OK(t, c.conn.Write(t.Context(), websocket.MessageBinary, []byte(bad[0])))
		if bad[1] != "" {
			lab.Contains(t, c.until("error").last().Text, bad[1])
		}
	}
	lab.Equal(t, "then", c.say("Hello.").only("assistant").texts(), "Noted.")
}

func TestAnEngineThatDiesMidReplyLeavesThePartAndARetry(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{Text: "The first half", Break: true}, lab.Reply{Text: "All of it."})
	c := s.open("")
	turn := c.post("Hello.").until("idle")
	lab.True(t, turn.only("assistant").last().Ending == "broken" && turn.last().Unfinished, "turn: %+v", turn)
	lab.Contains(t, turn.only("error").texts(), "starting or loading a model, try again")
	lab.Contains(t, s.get("/c/"+c.id), "The first half", "This reply is incomplete")

	turn = c.send(object{"type": "retry"}).until("idle")
	lab.True(t, turn.only("assistant").texts() == "All of it." && !turn.last().Unfinished, "turn: %+v", turn)
	lab.Lacks(t, s.lastStep().Text(), "first half")
}

func TestStopAndShutdownKeepWhatHadArrived(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{Text: "Some**thing**", Wait: lab.Never})
	c := s.open("")
	lab.Contains(t, c.post("One.").until("partial").last().HTML, "<strong>thing</strong>")
	lab.Equal(t, "a second tab", s.open(c.id).opened.only("delta").texts(), "Some**thing**")
	turn := c.send(object{"type": "stop"}).until("idle")
	lab.True(t, turn.only("assistant").last().Ending == "stopped" && len(turn.only("error")) == 0, "turn: %+v", turn)

	c.post("Two.").until("delta")
	resumed := s.stop().start().dial().send(object{"type": "open", "conversation": c.id, "after": 3}).until("gauge").only("entry")
	lab.True(t, len(resumed) == 1 && resumed[0].Seq == 4 && resumed[0].Ending == "broken", "after a restart: %+v", resumed)
}

func TestThePagesWorkWithoutJavaScript(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{Text: "<script>alert(1)</script> ![x](http://site.test/a.png) [y](javascript:alert(1))"})
	s.open("") // the vocabulary has been read
	lab.Contains(t, s.get("/"), `id="composer"`, `id="gauge"`, `role="meter"`, `aria-valuemax="2048"`)
	response, _ := s.request("POST", "/c/", url.Values{"type": {"send"}, "text": {"<b>Hi</b>"}}.Encode(), "Content-Type", "application/x-www-form-urlencoded")
	path := response.Request.URL.Path
	lab.Eventually(t, "the reply is on the page", func() bool { return strings.Contains(s.get(path), "&lt;script&gt;alert(1)") })
	lab.Lacks(t, s.get(path), "<b>Hi", "<script>alert", "<img", "javascript:")
	lab.Contains(t, s.get("/history"), path, "&lt;b&gt;Hi")
	lab.Contains(t, s.get(path+"?view=model"), `data-form="verbatim"`, "system prompt")
	lab.Equal(t, "an unknown conversation", s.status("GET", "/c/nobody", ""), http.StatusNotFound)
}

func TestForeignOriginsAndHostsAreRefused(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	for _, header := range [][]string{{"Origin", "http://site.test"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"}, {"Host", "site.test"}, {"Host", "localhost.site.test"}} {
		for _, route := range []string{"GET /", "GET /api/ws", "POST /api/chat/compact", "POST /c/"} {
			method, path, _ := strings.Cut(route, " ")
			lab.Equal(t, fmt.Sprint(route, header), s.status(method, path, "", header...), http.StatusForbidden)
		}
	}
	conn, _, err := websocket.Dial(context.Background(), s.url+"/api/ws", &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {s.url}}})
	lab.OK(t, err)
	lab.OK(t, conn.CloseNow())
	lab.Equal(t, "localhost", s.status("GET", "/", "", "Host", "localhost:1"), http.StatusOK)
}
