package e2e

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/server/proxy"
)

func TestWhatAClientSendsPassesThrough(t *testing.T) {
	t.Parallel()
	calls := []chat.Call{{ID: "a", Name: "f", Arguments: "{}"}, {ID: "b", Name: "g", Arguments: `{"x":1}`}}
	s := scripted(t, 2048).replies(lab.Reply{Text: "Two calls.", Calls: calls})
	const request = `{"model":"any","seed":12345678901234567,"top_k":7,"novel":{"a":[1]},"stream":true,%s"messages":[
		{"role":"developer","content":[{"type":"text","text":"Rule."}]},
		{"role":"User","name":"pat","content":[{"type":"text","text":"One."},{"type":"text","text":"Two."}]},
		{"role":"assistant","content":null,
			"tool_calls":[{"id":"x","type":"function","function":{"name":"f","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"x","content":null},{"role":"tool","tool_call_id":"orphan","content":"Found."}]}`
	_, body := s.request("POST", completions, "\ufeff"+fmt.Sprintf(request, ""))
	lab.Contains(t, body, `"content":"Two "`, `"name":"g"`, `"finish_reason":"tool_calls"`, "data: [DONE]\n\n")
	lab.Lacks(t, body, "usage")
	lab.Contains(t, encoded(s.lastStep().Body), `"top_k":7`, `"novel":{"a":[1]}`, `{"content":"Rule.","role":"system"}`,
		`"content":"[Message from pat]\nOne.\nTwo.","name":"pat"`, "Found.")
	_, body = s.request("POST", completions, fmt.Sprintf(request, `"stream_options":{"include_usage":true},`))
	lab.Contains(t, body, fmt.Sprint(`"prompt_tokens":`, s.lastStep().Prompt))
	lab.Contains(t, s.get("/v1/models"), lab.Pruned+".gguf")
	const choice = `"tool_choice":{"type":"function","function":{"name":"list_files"}},`
	s.request("POST", completions, fmt.Sprintf(request, choice+`"tools":`+string(lab.Tools)+","))
	lab.Equal(t, "a named tool", gjson.Get(encoded(s.lastStep().Body), "[tool_choice,tools.#.function.name]").Raw,
		`["required",["list_files"]]`)

	const picture = `{"image_url":{"url":"data:image/png;base64,AAAA"},"type":"image_url"}`
	const parts = `[{"type":"text","text":"A"},` + picture + `,{"type":"text","text":"B"}]`
	response, body := s.request("POST", completions, `{"messages":[{"role":"user","content":`+parts+`}]}`)
	lab.Contains(t, encoded(s.lastStep().Body), `[{"text":"A","type":"text"},`+picture+`,{"text":"B","type":"text"}]`)
	lab.Equal(t, "the status of the engine's refusal", response.StatusCode, http.StatusInternalServerError)
	lab.Contains(t, gjson.Get(body, "error.message").Str, "image")
}

func TestTheProxyNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	user := `{"role":"user","content":"a"}`
	deep := strings.Repeat("[", 20000) + strings.Repeat("]", 20000)
	for _, bad := range []struct{ body, want string }{
		{`{"messages":[`, "not a JSON object"},
		{`[]`, "not a JSON object"},
		{`{"messages":"hi"}`, "messages must be a list"},
		{`{"messages":[]}`, "at least one"},
		{`{"messages":[7]}`, "messages[0]"},
		{`{"messages":[{"role":user}]}`, "messages[0] cannot be read: it is no valid JSON"},
		{`{"messages":[` + user + `,{"role":"robot"}]}`, `messages[1] cannot be read: its role is "robot"`},
		{`{"messages":[{"role":"user","content":{}}]}`, "a string or a list"},
		{strings.Repeat("[", 1<<20), "exceeded max depth"},
		{`{"messages":[` + user + `],"x":` + deep + `}`, "exceeded max depth"},
	} {
		for _, route := range []string{completions, "/v1/messages"} {
			response, answer := s.request("POST", route, bad.body)
			lab.Equal(t, bad.want, response.StatusCode, http.StatusBadRequest)
			lab.Equal(t, bad.want, gjson.Get(answer, "error.type").Str, "invalid_request_error")
			lab.Contains(t, gjson.Get(answer, "error.message").Str, bad.want)
		}
	}
	lab.Equal(t, "a bad header", s.status("POST", completions, `{"messages":[`+user+`]}`, "Precis-Masking", "often"),
		http.StatusBadRequest)
	silent, unused := io.Pipe()
	defer func() { _ = unused.Close() }()
	request := lab.Must(http.NewRequest(http.MethodPost, s.url+completions, silent))(t)
	request.ContentLength = proxy.MaxBody + 1
	request.Header.Set("Expect", "100-continue")
	lab.Equal(t, "a body past the limit, before any of it came", lab.Must(http.DefaultClient.Do(request))(t).StatusCode,
		http.StatusRequestEntityTooLarge)
}

func TestAnthropicsShapes(t *testing.T) {
	t.Parallel()
	first := calling("read_file", `{"path": "é.txt"}`)
	first.Text = "Looking."
	first.Reasoning = "Hm."
	s := scripted(t, 4096).replies(first, lab.Reply{Text: "It is empty."})
	request := object{
		"model":          "any",
		"max_tokens":     50,
		"system":         []object{{"type": "text", "text": "Rule."}},
		"stop_sequences": []string{"END"},
		"stream":         true,
		"tools":          []object{{"name": "read_file", "input_schema": object{"type": "object"}}},
		"messages":       []object{{"role": "user", "content": "Read it."}},
	}
	response, body := s.request("POST", "/v1/messages", encoded(request))
	lab.Contains(t, body, "event: message_start", `"thinking":"Hm."`, `"text":"Looking."`,
		`"partial_json":"{\"path\": \"é.txt\"}"`, `"stop_reason":"tool_use"`, "event: message_stop")
	lab.Equal(t, "blocks started", strings.Count(body, "event: content_block_start"), 3)
	lab.Equal(t, "blocks stopped", strings.Count(body, "event: content_block_stop"), 3)

	request["stream"] = false
	request["messages"] = []object{
		{
			"role":    "user",
			"content": []object{{"type": "text", "text": "Read it.", "cache_control": object{"type": "ephemeral"}}},
		},
		{
			"role": "assistant",
			"content": []object{
				{"type": "text", "text": "Looking."},
				{"type": "tool_use", "id": "call", "name": "read_file", "input": object{"path": "é.txt"}},
			},
		},
		{
			"role":    "user",
			"content": []object{{"type": "tool_result", "tool_use_id": "call", "content": "No such file.", "is_error": true}},
		},
	}
	_, body = s.request("POST", "/v1/messages", encoded(request))
	lab.Equal(t, "the answer", gjson.Get(body, "[content.0.text,stop_reason]").Raw, `["It is empty.","end_turn"]`)
	lab.Contains(t, encoded(s.lastStep().Body), `"content":"The call failed with this error: No such file.","role":"tool"`,
		`"name":"read_file","parameters"`)
	isRevision := func(e chat.Entry) bool { return e.Kind == chat.KindRevision } // of the reply, without its thought
	log := slices.DeleteFunc(s.entries(response.Header.Get("Precis-Conversation")), isRevision)
	lab.Equal(t, "entries", len(log), 5)
	lab.Equal(t, "the result's tool", log[3].Message.Tool, "read_file")
	lab.Equal(t, "the result is a failure", log[3].Message.Failed, true)
	_, body = s.request("POST", "/v1/messages/count_tokens", encoded(request))
	lab.True(t, gjson.Get(body, "input_tokens").Int() > 100, "counted: %s", body)
}
