package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

const responsesRoute = "/v1/responses"

// answered posts a request that must succeed, and returns the answer with its conversation.
func (s *server) answered(route string, request object) (answer gjson.Result, conversation string) {
	s.t.Helper()
	response, body := s.request("POST", route, encoded(request))
	lab.True(s.t, response.StatusCode == http.StatusOK, "%d: %s", response.StatusCode, body)
	return gjson.Parse(body), response.Header.Get("Precis-Conversation")
}

func saying(role, text string) object { return object{"role": role, "content": text} }

func TestOpenAIsLibraryRunsPastTheWindowWithResponses(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	output, err := lab.Python(t, "testdata/responses.py", s.url).CombinedOutput()
	lab.True(t, err == nil, "%s", output)
	lab.Contains(t, string(output), `resent {"path": "lib/file_`, "compacted compaction completed",
		`referred {"path": "lib/file_`, "previous_response_not_found")
	for _, request := range s.Requests(nil) {
		checkRequest(t, request)
	}
	conversations := s.dial().ask(object{"type": "list"}).Array()
	lab.Equal(t, "conversations", len(conversations), 2)
	for _, c := range conversations {
		lab.Equal(t, "messages of one history", c.Get("messages").Int(), 30)
		lab.Above(t, "tokens freed", c.Get("freed").Int(), 0)
	}
}

func TestAResponseIsContinuedByItsIDAcrossARestart(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).echo()
	first, id := s.answered(responsesRoute, object{
		"instructions": "For now.",
		"input":        []object{saying("developer", "For good."), saying("user", "One.")},
	})
	lab.Equal(t, "the prompt", s.lastStep().Text(), "For now.\n\nFor good.\nOne.\n")
	s.kill().start()

	second, same := s.answered(responsesRoute, object{"previous_response_id": first.Get("id").Str, "input": "Two."})
	lab.Equal(t, "the conversation", same, id)
	lab.Equal(t, "the prompt", s.lastStep().Text(), "For good.\nOne.\nRe One.\nTwo.\n")
	s.answered(responsesRoute, object{"previous_response_id": first.Get("id").Str, "input": "Other."})
	lab.Equal(t, "a second continuation", s.lastStep().Text(), "For good.\nOne.\nRe One.\nOther.\n")
	s.answered(responsesRoute, object{"previous_response_id": second.Get("id").Str, "input": "Three."})
	lab.Equal(t, "the first, continued", s.lastStep().Text(), "For good.\nOne.\nRe One.\nTwo.\nRe Two.\nThree.\n")

	reference := object{"type": "item_reference", "id": first.Get("output.0.id").Str}
	s.answered(responsesRoute, object{"input": []object{saying("user", "New."), reference, saying("user", "And?")}})
	lab.Equal(t, "an item by its id", s.lastStep().Text(), "New.\nRe One.\nAnd?\n")

	unstored, _ := s.answered(responsesRoute, object{"input": "Forget.", "store": false})
	response, body := s.request("POST", responsesRoute,
		encoded(object{"previous_response_id": unstored.Get("id").Str, "input": "Go."}))
	lab.Equal(t, "the status", response.StatusCode, http.StatusBadRequest)
	lab.Contains(t, body, unstored.Get("id").Str, `"param":"previous_response_id"`, "previous_response_not_found")
}

func TestACompactionItemStandsForTheWholeHistory(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192).echo()
	input := []any{saying("developer", "Rule.")}
	for i := range 8 {
		input = append(input, saying("user", fmt.Sprint("Question ", i)), saying("assistant", lab.Seed(i).Prose(300)))
	}
	compacted, id := s.answered(responsesRoute+"/compact", object{"input": input})
	lab.Equal(t, "summaries", s.summaries(), 1)
	lab.Equal(t, "items", compacted.Get("output.#.type").Raw, `["compaction"]`)
	lab.Above(t, "its cost", compacted.Get("usage.input_tokens").Int(), 0)

	input = []any{saying("user", "Question 1"), compacted.Get("output.0").Value(), saying("user", "Go on.")}
	reply, same := s.answered(responsesRoute, object{"input": input})
	lab.Equal(t, "the conversation", same, id)
	lab.Equal(t, "the system prompt", s.lastStep().Messages[0].Text(), "Rule.")
	lab.Contains(t, s.lastStep().Text(), "Summary.", "Go on.")
	lab.Lacks(t, s.lastStep().Text(), lab.Seed(1).Prose(300), "Question 1")
	before := s.lastStep().Text()

	input = append(input, reply.Get("output.0").Value(), saying("user", "More."))
	s.answered(responsesRoute, object{"input": input})
	lab.Equal(t, "the next prompt", s.lastStep().Text(), before+reply.Get("output.0.content.0.text").Str+"\nMore.\n")
	lab.Equal(t, "summaries", s.summaries(), 1)

	triggered, _ := s.answered(responsesRoute, object{"input": append(input, object{"type": "compaction_trigger"})})
	lab.Equal(t, "a trigger's output", triggered.Get("output.#.type").Raw, `["compaction"]`)
}

func TestResponsesHaveCustomToolsAndReasoning(t *testing.T) {
	t.Parallel()
	call := chat.Call{ID: "c", Name: "patch", Arguments: `{"input": "*** <a>\n"}`}
	s := scripted(t, 4096).replies(lab.Reply{Reasoning: "Hm.", Calls: []chat.Call{call}},
		lab.Reply{Text: "Done."}, lab.Reply{Text: "Half", Break: true})
	request := object{
		"input":             []any{saying("user", "Go.")},
		"tools":             []object{{"type": "custom", "name": "patch"}, {"type": "web_search"}},
		"reasoning":         object{"effort": "low"},
		"max_output_tokens": 77,
	}
	response, body := s.request("POST", responsesRoute, encoded(request))
	lab.Equal(t, "ignored", response.Header.Get("Precis-Ignored"), "web_search, reasoning.effort")
	lab.Equal(t, "the output", gjson.Get(body, "[output.0.content.0.text,output.1.type]").Raw,
		`["Hm.","custom_tool_call"]`)
	lab.Equal(t, "the call's input", gjson.Get(body, "output.1.input").Str, "*** <a>\n")
	lab.Contains(t, encoded(s.lastStep().Body), `"max_tokens":77`, `"reasoning_effort":"low"`, `"name":"patch"`)

	request["input"] = []any{
		saying("user", "Go."), gjson.Get(body, "output.0").Value(), gjson.Get(body, "output.1").Value(),
		object{"type": "custom_tool_call_output", "call_id": "c", "output": "Patched."},
	}
	_, id := s.answered(responsesRoute, request)
	lab.Equal(t, "entries", len(s.entries(id)), 5)
	lab.Equal(t, "the reasoning", s.lastStep().Messages[1].Reasoning, "Hm.")

	request["stream"] = true
	_, body = s.request("POST", responsesRoute, encoded(request))
	lab.Contains(t, body, `"delta":"Half"`, "event: error", "event: response.failed", `"code":"server_error"`)
	lab.Lacks(t, body, "response.completed")
}

func TestResponsesNameWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	for _, bad := range []struct{ body, want string }{
		{`{}`, "input must be"},
		{`{"input":7}`, "input must be"},
		{`{"messages":[{"role":"user","content":"a"}]}`, "input must be"},
		{`{"input":[{"role":"user","content":"a"},{"type":"hologram"}]}`, `input[1] cannot be read: an item of the type`},
		{`{"input":[{"role":"user","content":[{"type":"input_smell"}]}]}`, `"input_smell"`},
		{`{"input":[{"type":"item_reference","id":"msg_a_b_0"}]}`, `"msg_a_b_0"`},
		{`{"input":[{"type":"compaction","encrypted_content":"gAAAA"}]}`, `"gAAAA"`},
		{`{"input":"a","previous_response_id":"resp_a_b"}`, `"resp_a_b"`},
		{`{"input":"a","background":true}`, "background"},
		{`{"input":"a","tool_choice":{"type":"function","name":"f"}}`, `"f"`},
		{`{"input":"a","text":{"format":{"type":"yaml"}}}`, `"yaml"`},
		{`{"input":"a","context_management":[{"type":"forget"}]}`, `"forget"`},
		{`{"stream":true,"input":"a","instructions":"` + strings.Repeat("word ", 3000) + `"}`, "tools take 3,0"},
	} {
		response, answer := s.request("POST", responsesRoute, bad.body)
		lab.Equal(t, bad.want, response.StatusCode, http.StatusBadRequest)
		lab.Equal(t, bad.want, gjson.Get(answer, "error.type").Str, "invalid_request_error")
		lab.Contains(t, gjson.Get(answer, "error.message").Str, bad.want)
	}
}
