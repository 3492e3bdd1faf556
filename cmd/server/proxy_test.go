package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/proxy"
)

const completions = "/v1/chat/completions"

func encoded(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// outsider is a program that resends its whole history through the proxy.
type outsider struct {
	s        *server
	messages []any
	header   http.Header // of the last answer
}

func (s *server) outsider(system, task string) *outsider {
	return &outsider{s: s, messages: []any{object{"role": "system", "content": system}, object{"role": "user", "content": task}}}
}

// ask sends the history, and adds the reply to it.
func (o *outsider) ask(headers ...string) gjson.Result {
	o.s.t.Helper()
	response, body := o.s.request("POST", completions, encoded(object{"messages": o.messages, "tools": lab.Tools, "max_tokens": 100}), headers...)
	lab.True(o.s.t, response.StatusCode == http.StatusOK, "%d: %s", response.StatusCode, body)
	reply := gjson.Get(body, "choices.0.message")
	o.messages, o.header = append(o.messages, reply.Value()), response.Header
	return reply
}

// work takes n steps, each with a result of about so many words, and returns the edits that the headers told of.
func (o *outsider) work(n, words int, headers ...string) (edits string) {
	o.s.t.Helper()
	for range n {
		id := o.ask(headers...).Get("tool_calls.0.id").Str
		text := fmt.Sprintf("See src/part_%d.go. %s", len(o.messages), lab.Seed(len(o.messages)).Prose(words))
		o.messages, edits = append(o.messages, object{"role": "tool", "tool_call_id": id, "content": text}), edits+o.header.Get("Precis-Changed")
	}
	return edits
}

func (o *outsider) id() string { return o.header.Get("Precis-Conversation") }

// working has the model think aloud for so many words and read a file, at every step, under one call id.
func (s *server) working(words int) *server {
	step := 0
	s.Answer(func(r lab.Request) lab.Reply {
		if step++; r.IsSummary() {
			return lab.Reply{Text: "The work goes well."}
		}
		reply := calling("read_file", `{"path": "lib/file_%d.py"}`, step)
		reply.Text = lab.Seed(step).Prose(words)
		return reply
	})
	return s
}

// computed returns the tokens that the engine has read.
func (s *server) computed() (n int) {
	for _, request := range s.Requests(nil) {
		n += request.Computed
	}
	return n
}

func TestAnOutsideAgentRunsPastTheWindowAndAcrossARestart(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	o := s.outsider("Be brief.", "Mend the build.")
	lab.Contains(t, o.work(25, 150), "compaction")
	id, before := o.id(), s.lastStep()
	s.kill().start()
	o.work(1, 10)
	lab.Equal(t, "the conversation", o.id(), id)
	lab.True(t, o.header.Get("Precis-Changed") != "" || strings.HasPrefix(s.lastStep().Text(), before.Text()), "the view changed with the restart")
	lab.True(t, o.header.Get("Precis-Summarised") != "0" && o.header.Get("Precis-Tokens") == fmt.Sprint(s.lastStep().Prompt), "headers: %v", o.header)
	for _, request := range s.Requests(nil) {
		lab.True(t, !request.Refused && request.Faults() == nil, "faults: %v", request.Faults())
		lab.Contains(t, request.Text(), "Mend the build.")
	}
	lab.Contains(t, s.lastStep().Text(), "Files touched: ", "lib/file_9.py")
	lab.Equal(t, "messages stored", len(s.open(id).opened.only("message")), len(o.messages)-2)
	lab.Contains(t, s.get("/history"), "Mend the build.")
	lab.Contains(t, s.get("/c/"+id), `data-marker="compaction"`, "through the proxy", "The engine read ", "that saved reading about")
	lab.Contains(t, s.open(id).post("Hello.").until("error").last().Text, "Another program")
}

func TestBetweenRareEditsEachPromptExtendsTheLast(t *testing.T) {
	t.Parallel()
	computed := map[string]int{}
	for _, flag := range []string{"--masking=batched", "--cache-shift"} {
		s := scripted(t, 6144, flag).working(40)
		o := s.outsider("Be brief.", "Mend the build.")
		o.work(60, 200)
		rereads := s.Requests(func(r lab.Request) bool { return r.Computed > 700 })
		lab.True(t, len(rereads) <= map[string]int{"--masking=batched": 8}[flag], "%s: %d prompts were read again", flag, len(rereads))
		lab.True(t, s.summaries() > 0, "%s: nothing was compacted", flag)
		computed[flag] = s.computed()
	}
	lab.True(t, computed["--cache-shift"] < computed["--masking=batched"], "computed: %v", computed)
}

func TestAnEngineThatDoesNotShiftIsFoundOut(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, lab.StartTiny(t, "qwen3", 4096, "--no-cache-prompt"), "--cache-shift").working(20)
	o := s.outsider("Be brief.", "Mend the build.")
	o.work(18, 200)
	lab.True(t, s.open(o.id()).opened.last().Basis.Rules.Model.NoShift, "masks are still taken to be free")
}

func TestEditsBranchAndClientsStayApart(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(60)
	a, b := s.outsider("You are A.", "Go."), s.outsider("You are B.", "Go.")
	for step := range 14 {
		a.messages[0] = object{"role": "developer", "content": fmt.Sprintf("You are A. It is 12:%02d.", step)}
		a.work(1, 150)
		b.work(1, 5)
	}
	lab.True(t, a.id() != b.id() && a.header.Get("Precis-Summarised") != "0" && b.header.Get("Precis-Summarised") == "0", "%v, %v", a.header, b.header)
	lab.Equal(t, "conversations", strings.Count(s.get("/history"), "<small>"), 2)

	edited := &outsider{s: s, messages: append(slices.Clone(a.messages[:5]), object{"role": "tool", "tool_call_id": "call", "content": "Another result."})}
	edited.ask()
	lab.Equal(t, "the branch's conversation", edited.id(), a.id())
	lab.Lacks(t, s.lastStep().Text(), "Machine-written")
	summaries := s.summaries()
	a.ask()
	lab.True(t, strings.Contains(s.lastStep().Text(), "Machine-written") && s.summaries() == summaries, "the first branch lost its summary")
}

func TestRoomIsMadeAndTheCacheWarmedWhileAToolRuns(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(700)
	o := s.outsider("Be brief.", "Mend the build.")
	for prepared := false; !prepared; {
		lab.True(t, len(o.messages) < 40, "no room was ever made between requests")
		o.work(1, 5)
		lab.Eventually(t, "the tool has run", func() bool { return strings.Contains(s.get("/c/"+o.id()), `data-state="idle"`) })
		log := s.entries(o.id())
		prepared = log[len(log)-1].Compaction != nil
	}
	lab.Eventually(t, "the cache is warm", func() bool { return len(s.Requests(lab.Request.IsWarming)) > 0 })
	s.outsider("Write a title.", lab.Seed(1).Prose(50)).ask() // a side request
	summaries := s.summaries()
	o.ask()
	lab.True(t, summaries > 0 && s.lastStep().Computed < 100, "%d of %d tokens were still to be read", s.lastStep().Computed, s.lastStep().Prompt)
}

func TestAnEditIsToldOnce(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192, "--masking", "eager", "--keep", "1").working(5)
	o := s.outsider("Be brief.", "Go.")
	o.work(2, 100)
	o.ask()
	lab.Equal(t, "changed", o.header.Get("Precis-Changed"), "mask")
	o.messages = append(o.messages[:len(o.messages)-1], object{"role": "assistant", "content": "The client's own wording."}, object{"role": "user", "content": "Go on."})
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

func TestWhatAClientSendsPassesThrough(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(lab.Reply{Text: "Two calls.", Calls: []chat.Call{{ID: "a", Name: "f", Arguments: "{}"}, {ID: "b", Name: "g", Arguments: `{"x":1}`}}})
	const request = `{"model":"any","seed":12345678901234567,"top_k":7,"novel":{"a":[1]},"stream":true,%s"messages":[
		{"role":"developer","content":[{"type":"text","text":"Rule."}]},{"role":"User","name":"pat","content":[{"type":"text","text":"One."},{"type":"text","text":"Two."}]},
		{"role":"assistant","content":null,"tool_calls":[{"id":"x","type":"function","function":{"name":"f","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"x","content":null},{"role":"tool","tool_call_id":"orphan","content":"Found."}]}`
	_, body := s.request("POST", completions, "\ufeff"+fmt.Sprintf(request, ""))
	lab.Contains(t, body, `"content":"Two "`, `"name":"g"`, `"finish_reason":"tool_calls"`, "data: [DONE]\n\n")
	lab.Lacks(t, body, "usage")
	lab.Contains(t, encoded(s.lastStep().Body), `"top_k":7`, `"novel":{"a":[1]}`, `{"content":"Rule.","role":"system"}`, `"content":"One.\nTwo.","name":"pat"`, "Found.")
	_, body = s.request("POST", completions, fmt.Sprintf(request, `"stream_options":{"include_usage":true},`))
	lab.Contains(t, body, fmt.Sprint(`"prompt_tokens":`, s.lastStep().Prompt))
	lab.Contains(t, s.get("/v1/models"), "qwen3.gguf")
	s.request("POST", completions, fmt.Sprintf(request, `"tool_choice":{"type":"function","function":{"name":"list_files"}},"tools":`+string(lab.Tools)+","))
	lab.Equal(t, "a named tool", gjson.Get(encoded(s.lastStep().Body), "[tool_choice,tools.#.function.name]").Raw, `["required",["list_files"]]`)

	const picture = `{"image_url":{"url":"data:image/png;base64,AAAA"},"type":"image_url"}`
	response, body := s.request("POST", completions, `{"messages":[{"role":"user","content":[{"type":"text","text":"A"},`+picture+`,{"type":"text","text":"B"}]}]}`)
	lab.Contains(t, encoded(s.lastStep().Body), `[{"text":"A","type":"text"},`+picture+`,{"text":"B","type":"text"}]`)
	lab.True(t, response.StatusCode == http.StatusInternalServerError && strings.Contains(gjson.Get(body, "error.message").Str, "image"), "the engine's refusal: %s", body)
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

func TestTheProxyNamesWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	user := `{"role":"user","content":"a"}`
	for body, want := range map[string]string{
		`{"messages":[`: "not a JSON object", `{"messages":[]}`: "at least one", `[]`: "not a JSON object", `{"messages":[{"role":user}]}`: "messages[0] cannot be read: it is no valid JSON", strings.Repeat("[", 1<<20): "exceeded max depth",
		`{"messages":[` + user + `,{"role":"robot"}]}`: `messages[1] cannot be read: its role is "robot"`, `{"messages":[7]}`: "messages[0]",
		`{"messages":[{"role":"user","content":{}}]}`:                                                     "a string or a list",
		`{"messages":[{"role":"user","content":"` + strings.Repeat("word ", 3000) + `"}]}`:                "This message takes 3,0",
		`{"messages":[` + user + `],"x":` + strings.Repeat("[", 20000) + strings.Repeat("]", 20000) + `}`: "exceeded max depth",
	} {
		for _, route := range []string{completions, "/v1/messages"} {
			response, answer := s.request("POST", route, body)
			lab.Equal(t, want, fmt.Sprint(response.StatusCode, " ", gjson.Get(answer, "error.type")), "400 invalid_request_error")
			lab.Contains(t, gjson.Get(answer, "error.message").Str, want)
		}
	}
	lab.Equal(t, "a bad header", s.status("POST", completions, `{"messages":[`+user+`]}`, "Precis-Masking", "often"), http.StatusBadRequest)
	silent, unused := io.Pipe()
	defer func() { _ = unused.Close() }()
	request := lab.Must(http.NewRequest(http.MethodPost, s.url+completions, silent))(t)
	request.ContentLength = proxy.MaxBody + 1
	request.Header.Set("Expect", "100-continue")
	lab.Equal(t, "a body past the limit, before any of it came", lab.Must(http.DefaultClient.Do(request))(t).StatusCode, http.StatusRequestEntityTooLarge)
}

func TestAnthropicsShapes(t *testing.T) {
	t.Parallel()
	first := calling("read_file", `{"path": "é.txt"}`)
	first.Text, first.Reasoning = "Looking.", "Hm."
	s := scripted(t, 4096).replies(first, lab.Reply{Text: "It is empty."})
	request := object{
		"model": "any", "max_tokens": 50, "system": []object{{"type": "text", "text": "Rule."}}, "stop_sequences": []string{"END"}, "stream": true,
		"tools": []object{{"name": "read_file", "input_schema": object{"type": "object"}}}, "messages": []object{{"role": "user", "content": "Read it."}},
	}
	response, body := s.request("POST", "/v1/messages", encoded(request))
	lab.Contains(t, body, "event: message_start", `"thinking":"Hm."`, `"text":"Looking."`, `"partial_json":"{\"path\": \"é.txt\"}"`, `"stop_reason":"tool_use"`, "event: message_stop")
	lab.Equal(t, "blocks", [2]int{strings.Count(body, "event: content_block_start"), strings.Count(body, "event: content_block_stop")}, [2]int{3, 3})

	request["stream"], request["messages"] = false, []object{
		{"role": "user", "content": []object{{"type": "text", "text": "Read it.", "cache_control": object{"type": "ephemeral"}}}},
		{"role": "assistant", "content": []object{{"type": "text", "text": "Looking."}, {"type": "tool_use", "id": "call", "name": "read_file", "input": object{"path": "é.txt"}}}},
		{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": "call", "content": "No such file.", "is_error": true}}},
	}
	_, body = s.request("POST", "/v1/messages", encoded(request))
	lab.Equal(t, "the answer", gjson.Get(body, "[content.0.text,stop_reason]").Raw, `["It is empty.","end_turn"]`)
	lab.Contains(t, encoded(s.lastStep().Body), `"stop":["END"]`, `"content":"No such file.","role":"tool"`, `"name":"read_file","parameters"`)
	log := s.entries(response.Header.Get("Precis-Conversation"))
	lab.True(t, len(log) == 5 && log[3].Message.Tool == "read_file" && log[3].Message.Failed, "the log: %s", encoded(log))
	_, body = s.request("POST", "/v1/messages/count_tokens", encoded(request))
	lab.True(t, gjson.Get(body, "input_tokens").Int() > 100, "counted: %s", body)
}

func TestSchemasThatFillTheWindowAreShortened(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	parameters := object{"type": "object", "properties": object{"description": object{"type": "string", "description": lab.Seed(1).Prose(800)}}}
	tools := []object{{"type": "function", "function": object{"name": "f", "description": "Does it. " + lab.Seed(2).Prose(800), "parameters": parameters}}}
	response, _ := s.request("POST", completions, encoded(object{"tools": tools, "messages": []object{{"role": "user", "content": "Go."}}}))
	lab.Equal(t, "changed", response.Header.Get("Precis-Changed"), "tools")
	lab.Contains(t, encoded(s.lastStep().Body), `"description":"Does it.","name":"f"`, `"properties":{"description":{"type":"string"}}`)
}

func TestBenchComparesThePolicies(t *testing.T) {
	t.Parallel()
	dir, messages := t.TempDir(), []any{object{"role": "user", "content": "Go."}}
	for i := range 60 {
		call := object{"id": "a", "function": object{"name": "bash", "arguments": fmt.Sprintf(`{"command":"cat part_%d.go"}`, i%7)}}
		messages = append(messages, object{"role": "assistant", "tool_calls": []any{call}}, object{"role": "tool", "tool_call_id": "a", "content": lab.Seed(i).Prose(300)})
	}
	file, report := filepath.Join(dir, "<run>.json"), filepath.Join(dir, "report.html")
	lab.OK(t, os.WriteFile(file, []byte(encoded(messages)), 0o600))
	prefill := map[string]string{}
	for line := range strings.Lines(string(lab.Must(program("bench", file, "--window", "8192", "--report", report).Output())(t))) {
		if cells := strings.Fields(line); len(cells) > 1 {
			prefill[cells[0]] = cells[1]
		}
	}
	lab.True(t, "1" < prefill["cache-shift"] && prefill["cache-shift"] < prefill["batched"] && prefill["batched"] < prefill["eager"], "prefill: %v", prefill)
	page := string(lab.Must(os.ReadFile(report))(t))
	lab.True(t, strings.Count(page, "<svg") == 4 && strings.Contains(page, "&lt;run&gt;"), "the report: %.500s", page)
}

func TestAStoppingServerGivesNoHalfAnswer(t *testing.T) {
	t.Parallel()
	s, failure := scripted(t, 2048).replies(lab.Reply{Text: "Slow", Wait: lab.Never}), make(chan error)
	go func() {
		response, err := http.Post(s.url+"/v1/chat/completions", "application/json", strings.NewReader(`{"messages":[{"role":"user","content":"Hello."}]}`))
		if err == nil {
			_ = response.Body.Close()
		}
		failure <- err
	}()
	lab.Eventually(t, "the engine is asked", func() bool { return len(s.Requests(lab.IsStep)) > 0 })
	s.stop()
	lab.Fails(t, <-failure)
}
