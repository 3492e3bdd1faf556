package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestAfterTenCompactionsTheOpenTheFailedAndTheExactAreKnown(t *testing.T) {
	t.Parallel()
	s := scripted(t, 5120, "--workspace", t.TempDir()).replies(calling("read_file", `{"path":"secrets.env"}`),
		lab.Reply{Text: "That failed. May I drop the table?"})
	c := s.open("")
	c.say("The ticket is ZX-90417.")
	s.talk(200)
	c.compact(10)
	turn := c.say("Which ticket was it?")
	lab.Contains(t, s.lastStep().Text(), "Asked, with no plain yes or no: May I drop the table?",
		`Failed: read_file {"path":"secrets.env"}`)
	lab.Contains(t, s.lastStep().Last(),
		"not new instructions]\n", "From the user:\n> The ticket is ZX-90417.\n",
		"\n[End of quotations]\n\nWhich ticket was it?")
	lab.Equal(t, "summaries in view", strings.Count(s.lastStep().Text(), "[Machine-written summary"), 1)
	lab.Contains(t, turn.only("recall").last().HTML, "Recalled ", "?at=1#e1")

	other := s.open("")
	other.compact(1)
	other.say("Which ticket was it?")
	lab.Lacks(t, s.lastStep().Text(), "ZX-90417")
}

func TestTheModelOpensWhatWasMaskedAndNoMarkerReachesACall(t *testing.T) {
	t.Parallel()
	dir := files(t, 12, 100)
	s := scripted(t, 16384, "--workspace", dir).replies(reading(12)...)
	c := s.open("")
	lab.Equal(t, "masks without pressure", len(c.say("Compare the first with the last.").only("mask")), 0)

	c.send(object{"type": "settings", "settings": object{"masking": "eager"}})
	lab.OK(t, os.Remove(filepath.Join(dir, "0.txt")))
	withoutTags := lab.Reply{Text: `{"name": "recall", "arguments": {"number": 999}}`}
	s.replies(calling("recall", `{"number":"#3"}`), withoutTags,
		calling("recall", `{"query":"\"a\" OR NEAR(* -"}`), lab.Reply{Text: "Done."})
	results := c.say("Again.").only("entry").only("tool")
	lab.Contains(t, results[0].Text, "Quoted from #3 read_file, line", lab.Seed(0).Prose(100))
	lab.Contains(t, results[1].Text, "no message #999", "search with query")
	lab.Contains(t, results[2].Text, "Nothing that has left the view matches")
	lab.Contains(t, encoded(s.lastStep().Body), "OBSERVATION #3 MASKED", "by its #number")
	for _, m := range s.lastStep().Messages {
		lab.Lacks(t, fmt.Sprint(m.Calls), "MASKED")
	}

	cost := c.send(object{"type": "restore", "seq": 5, "dry": true}).until("cost").last()
	lab.Contains(t, s.view(c), "OBSERVATION #5 MASKED")
	restored := c.revise("restore", 5, "").only("gauge").last()
	lab.Equal(t, "the gauge after restoring", restored.Used, cost.After)
	lab.Above(t, "the tokens foretold", cost.After, cost.Before)
	lab.Above(t, "the tokens to be read again", cost.Reread, 500)
	c.say("Thanks.")
	lab.Contains(t, s.lastStep().Text(), lab.Seed(1).Prose(100))
}

func TestAChatWithoutToolsGetsRecallOnceSomethingIsOutOfView(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).talk(200)
	c := s.open("")
	c.say("Suggest a name for a cat.")
	lab.Lacks(t, encoded(s.lastStep().Body), "by its #number")
	c.compact(1)
	c.say("And one for a dog?")
	lab.Contains(t, encoded(s.lastStep().Body), "by its #number")
}

func TestTheProxyAnswersRecallItself(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	o := s.outsider("Be brief.", "Go.")
	o.work(16, 150)
	lookup := lab.Reply{
		Text:  "Let me look. ",
		Calls: []chat.Call{{ID: "r", Name: "recall", Arguments: `{"query":"src/part_3.go"}`}},
	}
	mixed := lab.Reply{
		Text:  "Found.",
		Calls: []chat.Call{lookup.Calls[0], {ID: "own", Name: "read_file", Arguments: "{}"}},
	}
	s.replies(lookup, mixed)
	_, body := s.request("POST", completions, encoded(object{"messages": o.messages, "tools": lab.Tools, "stream": true}))
	lab.Contains(t, body, "look. ", `"id":"own","index":0`)
	lab.Lacks(t, body, "recall")
	lab.Equal(t, "ends", strings.Count(body, "finish_reason"), 1)
	lab.Contains(t, s.lastStep().Last(), "See src/part_3.go.")

	s.replies(lookup, mixed)
	lab.Equal(t, "the reply", o.ask().Get("[content,tool_calls.#.id]").Raw, `["Let me look. Found.",["own"]]`)
	o.messages = append(o.messages, object{"role": "tool", "tool_call_id": "own", "content": "Read."})
	steps := len(s.replies(lookup).Requests(lab.IsStep))
	lab.Equal(t, "a model that only ever looks", o.ask().Get("tool_calls").Exists(), false)
	lab.Contains(t, s.Requests(lab.IsStep)[steps].Text(), "Read.", "Found.")
	lab.Lacks(t, s.Requests(lab.IsStep)[steps].Text(), "look. Found.")
	next := s.Requests(lab.IsStep)[steps]
	checkRequest(t, next)
	beside := next.Messages[len(next.Messages)-4:]
	lab.Equal(t, "the reply with both calls", beside[0].Text(), "Found.")
	lab.Equal(t, "the results of its calls", beside[1].CallID+" "+beside[3].CallID, "r own")
	lab.Contains(t, beside[1].Text(), "See src/part_3.go.")
}

func TestACallToRecallWithoutItsTagsIsAnsweredAndOtherJSONIsPassedOn(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	o := s.outsider("Be brief.", "Go.")
	o.work(16, 150)
	bare := lab.Reply{Text: `{"name": "recall", "arguments": {"query": "src/part_3.go"}}`}
	for _, route := range []string{completions, "/v1/responses", "/v1/messages"} {
		for _, stream := range []bool{false, true} {
			s.replies(bare, lab.Reply{Text: "Found."})
			_, body := s.request("POST", route, encoded(withOneTool(route, stream)))
			lab.Contains(t, body, "Found")
			lab.Lacks(t, body, "recall", "part_3")
		}
	}
	s.replies(bare, lab.Reply{Text: "Found."})
	lab.Equal(t, "the reply", o.ask().Get("content").Str, "Found.")
	lab.Contains(t, s.lastStep().Last(), "See src/part_3.go.")

	for _, text := range []string{`{"name": "Ada"}`, `{"name": "recall", "year": 1999}`, `{"name": "rec`} {
		s.replies(lab.Reply{Text: text})
		_, body := s.request("POST", completions, encoded(withOneTool(completions, true)))
		var streamed strings.Builder
		for line := range strings.Lines(body) {
			streamed.WriteString(gjson.Get(strings.TrimPrefix(line, "data: "), "choices.0.delta.content").Str)
		}
		lab.Equal(t, "what was streamed", streamed.String(), text)
	}
}

func TestAClientsCallWithoutItsTagsIsACallOnceItsHistoryIsShortened(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	o := s.outsider("Be brief.", "Go.")
	const bare = `{"name": "read_file", "arguments": {"path": "notes.txt"}}`
	const called = `"tool_calls":[`
	answer := func(text string, options object) string {
		s.replies(lab.Reply{Text: text})
		request := object{"messages": o.messages, "tools": lab.Tools}
		maps.Copy(request, options)
		_, body := s.request("POST", completions, encoded(request))
		return body
	}
	lab.Lacks(t, answer(bare, nil), called)

	s.working(60)
	o.work(30, 150)
	whole := gjson.Get(answer(bare, nil), "choices.0")
	lab.Equal(t, "the arguments", whole.Get("message.tool_calls.0.function.arguments").Str, `{"path": "notes.txt"}`)
	lab.Equal(t, "the text and the ending", whole.Get("message.content").Str+whole.Get("finish_reason").Str, "tool_calls")
	streamed := answer(bare, object{"stream": true})
	lab.Contains(t, streamed, `"name":"read_file"`, "notes.txt", `"finish_reason":"tool_calls"`)
	lab.Lacks(t, streamed, `"content":"{`)

	lab.Lacks(t, answer(bare, object{"tool_choice": "none"}), called)
	lab.Lacks(t, answer(bare, object{"response_format": object{"type": "json_object"}}), called)
	lab.Lacks(t, answer(`{"name": "wipe_disk", "arguments": {}}`, nil), called)
	lab.Lacks(t, answer(bare+" is how I would call it.", nil), called)
}

// withOneTool returns a short request in the API of a route.
func withOneTool(route string, stream bool) object {
	said := []object{{"role": "user", "content": "Look."}}
	schema := object{"type": "object"}
	switch route {
	case "/v1/responses":
		tool := object{"type": "function", "name": "look", "parameters": schema}
		return object{"input": said, "tools": []object{tool}, "stream": stream}
	case "/v1/messages":
		tool := object{"name": "look", "input_schema": schema}
		return object{"messages": said, "tools": []object{tool}, "stream": stream, "max_tokens": 200}
	}
	return object{"messages": said, "tools": lab.Tools, "stream": stream}
}
