package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"precis/internal/lab"
	api "precis/internal/live/frame"
)

// crampingPrompt is a system prompt that leaves a window of 2,048 room for a short message, and none for a selection.
var crampingPrompt = strings.Repeat(" rule", 1650)

func TestAMessageThatCanNeverFitIsRefusedWithTheNumbers(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	c := s.open("")
	c.send(object{"type": "setup", "setup": object{"system": crampingPrompt}}).until("gauge")
	c.send(object{"type": "send", "key": "big", "text": strings.Repeat(" word", 3000)})
	refusal := c.until("idle").only("error").last()
	lab.Equal(t, "the code", refusal.Code, "too_large")
	lab.Equal(t, "the key", refusal.Key, "big")
	lab.Contains(t, refusal.Text, "3,005 tokens", "2,048")
	lab.Equal(t, "entries besides the setup", len(s.entries(c.id))-1, 0)

	response, page := s.submit("/c/"+c.id, url.Values{"type": {"send"}, "text": {strings.Repeat("mot ", 3000)}})
	lab.Equal(t, "status without JavaScript", response.StatusCode, http.StatusRequestEntityTooLarge)
	lab.Contains(t, page, "at most", "mot mot </textarea>")

	s.replies(lab.Reply{Text: "Half a", Finish: "length"})
	turn := c.say("Go on at length.")
	lab.Equal(t, "the ending", turn.only("assistant").last().Ending, "cut")
	lab.Equal(t, "notices", len(turn.only("notice")), 1)
}

func TestABadFrameGetsAnErrorAndTheSocketLivesOn(t *testing.T) {
	t.Parallel()
	c := scripted(t, 2048).dial()
	for _, bad := range [][2]string{
		{`{"type":"send","text":"a"}`, "Open a conversation first"},
		{`nonsense`, "JSON object"},
		{`[]`, "JSON object"},
		{"\xff\x00", "JSON object"},
		{`{"type":"open","conversation":"nobody"}`, "no conversation"},
		{`{"type":"open","after":"1"}`, `"after" cannot be a JSON string`},
		{strings.Repeat("[", 100000), "JSON object"},
		{strings.Repeat(" ", api.MaxSize+1), "limit of 32 MB"},
		{`{"type":"open"}`, ""},
		{`{"type":"dance"}`, `"dance"`},
		{`{"type":"send","text":" "}`, "empty"},
		{`{"type":"approve","id":"x"}`, "no longer waiting"},
		{`{"type":"retry"}`, "nothing to retry"},
		{`{"type":"settings","settings":{"keep":-2}}`, "keep is -2"},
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
	lab.Equal(t, "the ending", turn.only("assistant").last().Ending, "broken")
	lab.Equal(t, "unfinished", turn.last().Unfinished, true)
	lab.Contains(t, turn.only("error").texts(), "starting or loading a model, try again")
	lab.Contains(t, s.get("/c/"+c.id), "The first half", "This reply is incomplete")

	turn = c.send(object{"type": "retry"}).until("idle")
	lab.Equal(t, "the reply", turn.only("assistant").texts(), "All of it.")
	lab.Equal(t, "unfinished after the retry", turn.last().Unfinished, false)
	lab.Lacks(t, s.lastStep().Text(), "first half")
}

func TestStopAndShutdownKeepWhatHadArrived(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{Text: "**Something**", Wait: lab.Never})
	c := s.open("")
	lab.Contains(t, c.post("One.").until("partial").last().HTML, "<strong>Something</strong>")
	lab.Equal(t, "a second tab", s.open(c.id).opened.only("delta").texts(), "**Something**")
	turn := c.send(object{"type": "stop"}).until("idle")
	lab.Equal(t, "the ending", turn.only("assistant").last().Ending, "stopped")
	lab.Equal(t, "errors", turn.only("error").texts(), "")

	c.post("Two.").until("delta")
	c = s.stop().start().dial().send(object{"type": "open", "conversation": c.id, "after": 3})
	resumed := c.until("gauge").only("entry")
	lab.Equal(t, "entries after the third", len(resumed), 1)
	lab.Equal(t, "its number", resumed[0].Seq, 4)
	lab.Equal(t, "its ending", resumed[0].Ending, "broken")
}
