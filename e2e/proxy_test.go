package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
)

const completions = "/v1/chat/completions"

// greeting is the smallest request to the proxy.
const greeting = `{"messages":[{"role":"user","content":"Hello."}]}`

// outsider is a program that resends its whole history through the proxy.
type outsider struct {
	s        *server
	messages []any
	members  object      // of each request, in place of the usual ones
	header   http.Header // of the last answer
}

func (s *server) outsider(system, task string) *outsider {
	return &outsider{
		s:        s,
		messages: []any{object{"role": "system", "content": system}, object{"role": "user", "content": task}},
	}
}

// ask sends the history, and adds the reply to it.
func (o *outsider) ask(headers ...string) gjson.Result {
	o.s.t.Helper()
	asked := object{"messages": o.messages, "tools": lab.Tools, "max_tokens": 100}
	maps.Copy(asked, o.members)
	response, body := o.s.request("POST", completions, encoded(asked), headers...)
	lab.True(o.s.t, response.StatusCode == http.StatusOK, "%d: %s", response.StatusCode, body)
	reply := gjson.Get(body, "choices.0.message")
	o.messages = append(o.messages, reply.Value())
	o.header = response.Header
	return reply
}

// work takes n steps, each with a result of about so many words, and returns the edits that the headers told of.
func (o *outsider) work(n, words int, headers ...string) (edits string) {
	o.s.t.Helper()
	for range n {
		id := o.ask(headers...).Get("tool_calls.0.id").Str
		text := fmt.Sprintf("See src/part_%d.go. %s", len(o.messages), lab.Seed(len(o.messages)).Prose(words))
		o.messages = append(o.messages, object{"role": "tool", "tool_call_id": id, "content": text})
		edits += o.header.Get("Precis-Changed")
	}
	return edits
}

func (o *outsider) id() string { return o.header.Get("Precis-Conversation") }

// figure returns the number in a header of the last answer.
func (o *outsider) figure(header string) int {
	return lab.Must(strconv.Atoi(o.header.Get(header)))(o.s.t)
}

// working has the model think aloud for so many words and read a file, at every step, under one call id.
func (s *server) working(words int) *server {
	step := 0
	s.Answer(func(r lab.Request) lab.Reply {
		step++
		if r.IsSummary() {
			return lab.Reply{Text: "The work goes well."}
		}
		reply := calling("read_file", `{"path": "lib/file_%d.py"}`, step)
		reply.Text = lab.Seed(step).Prose(words)
		return reply
	})
	return s
}

func TestAnOutsideAgentRunsPastTheWindowAndAcrossARestart(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	o := s.outsider("Be brief.", "Mend the build.")
	lab.Contains(t, o.work(25, 150), "compaction")
	id := o.id()
	before := s.lastStep()
	s.kill().start()
	o.work(1, 10)
	lab.Equal(t, "the conversation", o.id(), id)
	if o.header.Get("Precis-Changed") == "" {
		lab.True(t, strings.HasPrefix(s.lastStep().Text(), before.Text()), "the view changed with the restart")
	}
	lab.Above(t, "messages summarised", o.figure("Precis-Summarised"), 0)
	lab.Equal(t, "tokens", o.figure("Precis-Tokens"), s.lastStep().Prompt)
	for _, request := range s.Requests(nil) {
		checkRequest(t, request)
		lab.Contains(t, request.Text(), "Mend the build.")
	}
	lab.Contains(t, s.lastStep().Text(), "read_file(lib/file_9.py)")
	lab.Equal(t, "messages stored", len(s.open(id).opened.only("message")), len(o.messages)-2)
	lab.Contains(t, s.get("/history"), "Mend the build.")
	lab.Contains(t, s.get("/c/"+id), `data-marker="compaction"`, "through the proxy", "Read by the engine",
		"Reading saved, against dropping")
	lab.Contains(t, s.open(id).post("Hello.").until("error").last().Text, "Another program")
}

func TestEditsBranchAndClientsStayApart(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	a := s.outsider("You are A.", "Go.")
	b := s.outsider("You are B.", "Go.")
	for step := range 15 { // A has then just been folded, and has room for its next step
		a.messages[0] = object{"role": "developer", "content": fmt.Sprintf("You are A. It is 12:%02d.", step)}
		a.work(1, 150)
		b.work(1, 5)
	}
	lab.Differs(t, "B's conversation", b.id(), a.id())
	lab.Above(t, "A's messages summarised", a.figure("Precis-Summarised"), 0)
	lab.Equal(t, "B's messages summarised", b.figure("Precis-Summarised"), 0)
	lab.Equal(t, "conversations", strings.Count(s.get("/history"), "<small>"), 2)

	changed := object{"role": "tool", "tool_call_id": "call", "content": "Another result."}
	edited := &outsider{s: s, messages: append(slices.Clone(a.messages[:5]), changed)}
	edited.ask()
	lab.Equal(t, "the branch's conversation", edited.id(), a.id())
	lab.Lacks(t, s.lastStep().Text(), "[Journal")
	a.ask()
	lab.Contains(t, s.lastStep().Text(), "[Journal")
	lab.Lacks(t, a.header.Get("Precis-Changed"), "compaction")
}

func TestARunIsKnownThoughTheEngineGivesNoUsage(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	words := lab.Seed(1)
	s.Answer(func(lab.Request) lab.Reply { return lab.Reply{Text: words.Prose(20), Uncounted: true} })
	var said []any
	conversations := map[string]bool{}
	for i := range 5 {
		question := fmt.Sprintf("Question %d.", i)
		reminded := saying("user", question+"\n\n<reminder>Be brief.</reminder>")
		client := &outsider{s: s, messages: append(slices.Clone(said), reminded)}
		said = append(said, saying("user", question), client.ask().Value())
		conversations[client.id()] = true
	}
	lab.Equal(t, "conversations", len(conversations), 1)
}

func TestAnEditIsToldOnce(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192, "--masking", "eager", "--keep", "1").working(5)
	o := s.outsider("Be brief.", "Go.")
	o.work(2, 100)
	o.ask()
	lab.Equal(t, "changed", o.header.Get("Precis-Changed"), "mask")
	o.messages = append(o.messages[:len(o.messages)-1], object{
		"role":    "assistant",
		"content": "The client's own wording.",
	}, object{"role": "user", "content": "Go on."})
	o.ask()
	lab.Equal(t, "changed since", o.header.Get("Precis-Changed"), "")
}

func TestHeadersSetThePolicy(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192).working(5)
	o := s.outsider("Be brief.", "Go.")
	lab.Contains(t, o.work(4, 100, "Precis-Masking", "Eager", "Precis-Settings", `{"keep":1}`), "mask")
	lab.Equal(t, "masked", o.header.Get("Precis-Masked"), "2")
	o.work(1, 100, "Precis-Audit", "on")
	lab.Lacks(t, s.lastStep().Text(), "MASKED")
}

func TestAClientThatHangsUpStopsTheEngine(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{Text: "Slow", Wait: lab.Never}, lab.Reply{Text: "Half", Break: true})
	const request = `{"stream":true,"messages":[{"role":"user","content":"Hello."}]}`
	response := lab.Must(http.Post(s.url+completions, "application/json", strings.NewReader(request)))(t)
	c := s.open(response.Header.Get("Precis-Conversation"))
	lab.OK(t, response.Body.Close())
	c.until("idle")
	_, body := s.request("POST", completions, request)
	lab.Contains(t, body, "Half", `data: {"error":{"code":"engine_not_ready"`)
	lab.Lacks(t, body, "[DONE]")
}

func TestAStoppingServerGivesNoHalfAnswer(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{Text: "Slow", Wait: lab.Never})
	failure := make(chan error)
	go func() {
		response, err := http.Post(s.url+completions, "application/json", strings.NewReader(greeting))
		if err == nil {
			_ = response.Body.Close()
		}
		failure <- err
	}()
	lab.Eventually(t, "the engine is asked", func() bool { return len(s.Requests(lab.IsStep)) > 0 })
	s.stop()
	lab.Fails(t, <-failure)
}
