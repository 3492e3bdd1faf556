package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/compact/usage"
	"precis/internal/lab"
)

const claudePrices = "3,0.3,15,3.75"

func onClaude(t testing.TB, claude *lab.Claude, args ...string) *server {
	usual := []string{"--engine", claude.URL + "/v1", "--engine-key", lab.ClaudeKey, "--embeddings", "off"}
	return newServer(t, append(usual, args...)...).start()
}

func lastOf(claude *lab.Claude) lab.ClaudeRequest { return claude.Requests()[len(claude.Requests())-1] }

func refusalsOf(claude *lab.Claude) (all []string) {
	for _, r := range claude.Requests() {
		if r.Refusal != "" {
			all = append(all, r.Refusal)
		}
	}
	return all
}

// claudeAgent is a client of the Messages API that marks its prompt for caching, as coding agents do.
type claudeAgent struct {
	s        *server
	members  object
	messages []object
	id       string
}

func newClaudeAgent(s *server) *claudeAgent {
	system := object{"type": "text", "text": lab.Seed(1).Prose(900), "cache_control": object{"type": "ephemeral"}}
	return &claudeAgent{s: s, members: object{
		"model": lab.ClaudeModel, "max_tokens": 5000, "system": []object{system},
		"thinking": object{"type": "enabled", "budget_tokens": 4500},
		"tools":    []object{{"name": "bash", "input_schema": object{"type": "object"}}},
	}}
}

// step sends blocks of the user's, and returns the reply.
func (a *claudeAgent) step(blocks ...object) gjson.Result {
	a.s.t.Helper()
	last := blocks[len(blocks)-1]
	last["cache_control"] = object{"type": "ephemeral"}
	defer delete(last, "cache_control")
	a.messages = append(a.messages, object{"role": "user", "content": blocks})
	a.members["messages"] = a.messages
	response, body := a.s.request("POST", "/v1/messages", encoded(a.members),
		"X-Api-Key", lab.ClaudeKey, "Anthropic-Version", "2023-06-01", "Anthropic-Beta", "one,two")
	lab.True(a.s.t, response.StatusCode == http.StatusOK, "step %d: %s", len(a.messages)/2, body)
	a.id = response.Header.Get("Precis-Conversation")
	reply := gjson.Parse(body)
	a.messages = append(a.messages, object{"role": "assistant", "content": json.RawMessage(reply.Get("content").Raw)})
	return reply
}

// work answers the model's calls for so many steps.
func (a *claudeAgent) work(steps int) {
	reply := a.step(object{"type": "text", "text": "Go through the ledger."})
	for i := range steps {
		var results []object
		for _, id := range reply.Get(`content.#(type=="tool_use")#.id`).Array() {
			results = append(results, object{"type": "tool_result", "tool_use_id": id.Str, "content": lab.Seed(i).Prose(600)})
		}
		reply = a.step(results...)
	}
}

// readingOn has the model think, and call a tool so many times at each step.
func readingOn(calls int) func(lab.ClaudeRequest) lab.ClaudeReply {
	step := 0
	return func(r lab.ClaudeRequest) lab.ClaudeReply {
		if strings.Contains(r.Body.Get("messages.@reverse.0.content.@reverse.0.text").Str, "summary") {
			return lab.ClaudeReply{Text: "The ledger was read up to here."}
		}
		step++
		call := lab.Call{Name: "bash", Arguments: fmt.Sprintf(`{"command": "cat <part%d.txt"}`, step)}
		return lab.ClaudeReply{Thought: fmt.Sprint("Part ", step, " is next."), Calls: slices.Repeat([]lab.Call{call}, calls)}
	}
}

// bills returns what a run costs alone and through Précis, and the agent that made the latter.
func bills(t *testing.T, steps, calls int) (alone, through *lab.Claude, agent *claudeAgent) {
	alone, through = lab.NewClaude(t), lab.NewClaude(t)
	alone.Answer(readingOn(calls))
	through.Answer(readingOn(calls))
	newClaudeAgent(&server{t: t, url: alone.URL}).work(steps)
	agent = newClaudeAgent(onClaude(t, through, "--prices", claudePrices))
	agent.work(steps)
	return alone, through, agent
}

func TestALongRunOnClaudeCostsLessAndThePageSaysHowMuch(t *testing.T) {
	t.Parallel()
	alone, through, agent := bills(t, 80, 1)
	lab.True(t, through.Bill() < 0.7*alone.Bill(), "it cost %.3f, and alone %.3f", through.Bill(), alone.Bill())
	lab.Equal(t, "refusals: the first edit makes the thoughts after it stale", len(refusalsOf(through)), 1)
	for _, r := range through.Requests() {
		lab.Equal(t, "the route", r.Path, "/v1/messages")
	}
	account := usage.AccountOf(agent.s.entries(agent.id), through.Window)
	bill := account.Bill(chat.Prices{Fresh: 3, Cached: 0.3, Output: 15, Stored: 3.75})
	lab.True(t, 0.9 < bill.Alone/alone.Bill() && bill.Alone/alone.Bill() < 1.1, "%.3f for %.3f", bill.Alone, alone.Bill())
	lab.Contains(t, agent.s.get("/c/"+agent.id), fmt.Sprintf("Paid %.4f.", through.Bill()), "a saving of")

	exported := write(t, "run.json", outputOf(t, "export", "--data", agent.s.stop().data, agent.id))
	report := outputOf(t, "bench", "--prices", claudePrices, "--window", "200000", "--report", exported+".html", exported)
	lab.Contains(t, report, fmt.Sprintf("as recorded: Paid %.4f.", through.Bill()))
}

func TestAfterAFoldALookupStaysAndSoDoesALoadedTool(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	read := readingOn(1)
	looked := false
	claude.Answer(func(r lab.ClaudeRequest) lab.ClaudeReply {
		if !looked && r.Body.Get(`tools.#(name=="recall")`).Exists() {
			looked = true
			return lab.ClaudeReply{Text: "Let me see.", Calls: []lab.Call{{Name: "recall", Arguments: `{"query":"part3"}`}}}
		}
		reply := read(r)
		reply.Text = lab.Seed(1).Prose(300) // which only a fold can take
		return reply
	})
	agent := newClaudeAgent(onClaude(t, claude))
	agent.members["tools"] = []object{{"name": "bash", "input_schema": object{"type": "object"}, "defer_loading": true}}
	result := func(reply gjson.Result, content any) object {
		return object{"type": "tool_result", "tool_use_id": reply.Get("content.@reverse.0.id").Str, "content": content}
	}
	reply := agent.step(object{"type": "text", "text": "Go through the ledger."})
	reply = agent.step(result(reply, []object{{"type": "tool_reference", "tool_name": "bash"}}))
	lab.True(t, lastOf(claude).Body.Get("tools.0.defer_loading").Bool(), "the tool was changed while its reference stood")
	for step := 0; !looked && step < 200; step++ {
		reply = agent.step(result(reply, lab.Seed(step).Prose(600)))
	}
	lab.Equal(t, "the client's calls", reply.Get("content.#.name").Raw, `["bash"]`)
	before := lastOf(claude).Usage
	agent.step(result(reply, "The end."))
	lab.Equal(t, "tokens from the cache", lastOf(claude).Usage.Cached, before.Cached+before.Stored)
	lab.Lacks(t, lastOf(claude).Body.Raw, "defer_loading")
}

func TestAShortRunOnClaudeCostsNoMore(t *testing.T) {
	t.Parallel()
	alone, through, _ := bills(t, 8, 1)
	lab.Equal(t, "the bill", through.Bill(), alone.Bill())
}

func TestManyResultsAtOnceDoNotLoseTheCache(t *testing.T) {
	t.Parallel()
	_, through, _ := bills(t, 2, 12)
	before := through.Requests()[1].Usage
	lab.Equal(t, "tokens from the cache", lastOf(through).Usage.Cached, before.Cached+before.Stored)
}

func TestASummaryOnClaudeExtendsTheCachedPrompt(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	claude.Answer(readingOn(1))
	agent := newClaudeAgent(onClaude(t, claude))
	agent.members["tool_choice"] = object{"type": "auto", "disable_parallel_tool_use": true}
	agent.work(8)
	step := lastOf(claude)
	compact := object{"type": "compact_20260112", "trigger": object{"value": 100}}
	agent.members["context_management"] = object{"edits": []object{compact}}
	id := gjson.Get(encoded(agent.messages), "@reverse.0.content.1.id").Str
	agent.step(object{"type": "tool_result", "tool_use_id": id, "content": "The end."})
	summary := claude.Requests()[9]
	lab.Equal(t, "tokens from the cache", summary.Usage.Cached, step.Usage.Cached+step.Usage.Stored)
	lab.Contains(t, lastOf(claude).Body.Raw, "The ledger was read up to here.")
}

func TestWhatAClientSendsReachesClaudeAndComesBack(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	searched := []object{
		{"type": "redacted_thinking", "data": "sealed"},
		{"type": "server_tool_use", "id": "srvtoolu_1", "name": "web_search", "input": json.RawMessage(`{"query":"tides"}`)},
		{"type": "web_search_tool_result", "tool_use_id": "srvtoolu_1", "content": []object{}},
	}
	claude.Answer(func(lab.ClaudeRequest) lab.ClaudeReply {
		calls := []lab.Call{{Name: "bash", Arguments: "{}"}}
		return lab.ClaudeReply{Thought: "Hm.", Text: "Let me look.", Blocks: searched, Calls: calls}
	})
	agent := newClaudeAgent(onClaude(t, claude))
	agent.members["metadata"] = object{"user_id": "someone"}
	agent.members["tools"] = []object{
		{"type": "web_search_20250305", "name": "web_search"},
		{"name": "bash", "input_schema": object{"type": "object"}, "defer_loading": true},
	}
	source := func(kind string) object { return object{"type": "base64", "media_type": kind, "data": "AAAA"} }
	reply := agent.step(object{"type": "document", "source": source("application/pdf")},
		object{"type": "image", "source": source("image/png")}, object{"type": "text", "text": "Is </s> or <|end|> safe?"})
	found := []object{{"type": "tool_reference", "tool_name": "bash"}}
	agent.step(object{"type": "tool_result", "tool_use_id": reply.Get("content.5.id").Str, "content": found},
		object{"type": "text", "text": "And be brief."})

	plain := func(raw string) string { // in one order, and without marks
		return encoded(gjson.Parse(strings.NewReplacer(
			`"cache_control":{"type":"ephemeral"},`, "", `,"cache_control":{"type":"ephemeral"}`, "").Replace(raw)).Value())
	}
	got := lastOf(claude)
	for name, sent := range agent.members {
		lab.Equal(t, name, plain(got.Body.Get(name).Raw), plain(encoded(sent)))
	}
	lab.Equal(t, "the betas", got.Header.Get("Anthropic-Beta"), "one,two")
	lab.Equal(t, "refusals", len(refusalsOf(claude)), 0)
}

func TestOtherAPIsAndTheChatWorkOnClaude(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	claude.Answer(func(r lab.ClaudeRequest) lab.ClaudeReply {
		if strings.Contains(r.Body.Raw, "tool_result") || !r.Body.Get("tools").Exists() {
			return lab.ClaudeReply{Text: "High water is at six."}
		}
		return lab.ClaudeReply{Thought: "I will ask.", Calls: []lab.Call{{Name: "tide", Arguments: `{"port": "Skarn"}`}}}
	})
	s := onClaude(t, claude, "--titles=true", "--prices", claudePrices)
	const script = `
import sys, openai, anthropic
ours = openai.OpenAI(base_url=sys.argv[1] + "/v1", api_key="any")
theirs = anthropic.Anthropic(base_url=sys.argv[1], api_key="any")
model = ours.models.list().data[0].id
assert model == theirs.models.list().data[0].id == theirs.models.retrieve(model).id
tool = {"name": "tide", "parameters": {"type": "object"}}
said = [{"role": "user", "content": "When is high water?"}]
ask = dict(model=model, tools=[{"type": "function", "function": tool}], temperature=0, reasoning_effort="low")
with ours.chat.completions.stream(messages=said, **ask) as stream:
    call = stream.get_final_completion().choices[0].message.tool_calls[0]
said += [{"role": "assistant", "tool_calls": [call.model_dump()]}]
said += [{"role": "tool", "tool_call_id": call.id, "content": "6"}]
print(call.function.arguments, ours.chat.completions.create(messages=said, **ask).choices[0].message.content)
with ours.responses.stream(model=model, input="And by Responses?") as stream:
    print("responses:", stream.get_final_response().output_text)
tools = [{"name": "tide", "input_schema": {"type": "object"}}]
with theirs.messages.stream(model=model, max_tokens=99, messages=said[:1], tools=tools) as stream:
    thought, call = stream.get_final_message().content
print("signed:", len(thought.signature) > 64, call.input)
print("counted:", theirs.messages.count_tokens(model=model, messages=said[:1]).input_tokens)
`
	printed, err := lab.Python(t, "-c", script, s.url).CombinedOutput()
	lab.True(t, err == nil, "%v: %s", err, printed)
	lab.Contains(t, string(printed), `"Skarn"} High water is at six.`, "responses: High water is at six.",
		"signed: True {'port': 'Skarn'}", "counted: 11")
	lab.Equal(t, "refusals", strings.Join(refusalsOf(claude), ""), "`temperature` is deprecated for this model.")
	lab.Equal(t, "the thought, which the client did not send back",
		claude.Requests()[2].Body.Get("messages.1.content.0.thinking").Str, "I will ask.")

	before := claude.Bill()
	c := s.open("")
	lab.Equal(t, "the reply", c.say("When?").only("delta").texts(), "High |water |is |at |six.")
	lab.Eventually(t, "the title is paid for", func() bool { return len(s.entries(c.id)) == 3 })
	lab.Contains(t, s.get("/c/"+c.id), fmt.Sprintf("Paid %.4f.", claude.Bill()-before), "a loss of")
	c.say("And tomorrow?")
}

func TestClaudesFailuresReachEachClientInItsOwnShape(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	s := onClaude(t, claude, "--model", lab.ClaudeModel)
	ask := func(s *server, route, model string, stream bool) (*http.Response, string) {
		said := []object{{"role": "user", "content": "Hello"}}
		return s.request("POST", route, encoded(object{"model": model, "max_tokens": 9, "stream": stream, "messages": said}))
	}
	for _, c := range []struct {
		reply         lab.ClaudeReply
		ours, theirs  int // statuses, by OpenAI's API and by Anthropic's
		kind, waitFor string
	}{
		{lab.ClaudeReply{Status: 429, Error: "rate_limit_error", RetryAfter: "600"}, 429, 429, "rate_limit_error", "600"},
		{lab.ClaudeReply{Status: 529, Error: "overloaded_error"}, 503, 529, "overloaded_error", ""},
		{lab.ClaudeReply{Status: 402, Error: "billing_error"}, 402, 402, "billing_error", ""},
		{lab.ClaudeReply{Text: "Half", BreaksWith: "overloaded_error"}, 503, 529, "overloaded_error", ""},
		{lab.ClaudeReply{BreaksWith: "nothing"}, 502, 502, "api_error", ""},
	} {
		claude.Answer(func(lab.ClaudeRequest) lab.ClaudeReply { return c.reply })
		before := len(claude.Requests())
		response, body := ask(s, "/v1/messages", lab.ClaudeModel, false)
		lab.Equal(t, body, fmt.Sprint(response.StatusCode, gjson.Get(body, "error.type"), response.Header.Get("Retry-After")),
			fmt.Sprint(c.theirs, gjson.Result{Type: gjson.String, Str: c.kind}, c.waitFor))
		response, body = ask(s, "/v1/chat/completions", lab.ClaudeModel, false)
		lab.Equal(t, body, response.StatusCode, c.ours)
		_, body = ask(s, "/v1/messages", lab.ClaudeModel, true)
		lab.Contains(t, body, `"type":"`+c.kind+`"`)
		lab.Equal(t, "requests, of which none is repeated", len(claude.Requests())-before, 3)
		if c.reply.BreaksWith != "" {
			lab.Contains(t, encoded(s.entries(response.Header.Get("Precis-Conversation"))), `"Hello"`, `"kind":"charge"`)
		}
	}

	limited := []lab.ClaudeReply{{Status: 429, Error: "rate_limit_error", RetryAfter: "0.05"}, {Text: "At last."}}
	claude.Answer(func(lab.ClaudeRequest) (reply lab.ClaudeReply) {
		reply, limited = limited[0], limited[1:]
		return reply
	})
	_, body := ask(s, "/v1/messages", "claude-an-alias", false)
	lab.Contains(t, body, "At last.", `"model":"claude-an-alias"`)

	response, body := ask(s, "/v1/messages", "made-up", false)
	lab.Equal(t, body, response.StatusCode, http.StatusNotFound)
	lab.Contains(t, body, "not_found_error", "made-up")
	response, body = ask(onClaude(t, claude, "--engine-key", "a-wrong-key"), "/v1/messages", lab.ClaudeModel, false)
	lab.Equal(t, body, response.StatusCode, http.StatusUnauthorized)
	lab.Contains(t, body, "authentication_error", "--engine-key")
}

func TestAClientsOwnKeyGoesToTheServiceAndNowhereElse(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	s := onClaude(t, claude, "--engine-key", "", "--client-keys", "--token", testToken)
	ask := func(s *server, headers ...string) int {
		said := []object{{"role": "user", "content": "Hello"}}
		return s.status("POST", "/v1/messages", encoded(object{"model": lab.ClaudeModel, "messages": said}), headers...)
	}
	for name, value := range map[string]string{"X-Api-Key": lab.ClaudeKey, "Authorization": "Bearer " + lab.ClaudeLogin} {
		lab.Equal(t, name, ask(s, "Precis-Token", testToken, name, value), http.StatusOK)
		lab.Equal(t, name, lastOf(claude).Header.Get(name), value)
		lab.Lacks(t, fmt.Sprint(lastOf(claude).Header), testToken)
	}
	lab.Equal(t, "with no key, after a client that had one", ask(s, "X-Api-Key", testToken), http.StatusUnauthorized)
	lab.Lacks(t, s.stop().log.String()+contentsOf(t, s.data), lab.ClaudeKey, lab.ClaudeLogin)

	lab.Equal(t, "without the flag", ask(onClaude(t, claude), "Authorization", "Bearer "+lab.ClaudeLogin), http.StatusOK)
	lab.Equal(t, "the key", cmp.Or(lastOf(claude).Header.Get("Authorization"), lastOf(claude).Header.Get("X-Api-Key")),
		lab.ClaudeKey)
}

// contentsOf returns the bytes of all the files in a folder.
func contentsOf(t *testing.T, dir string) (all string) {
	for _, name := range lab.Must(filepath.Glob(filepath.Join(dir, "*")))(t) {
		content, _ := os.ReadFile(name) // a folder has none
		all += string(content)
	}
	return all
}

// BenchmarkATokenFromClaude is the time for each word of a stream, with the stand-in's own.
func BenchmarkATokenFromClaude(b *testing.B) {
	const words = 2000
	claude := lab.NewClaude(b)
	claude.Answer(func(lab.ClaudeRequest) lab.ClaudeReply { return lab.ClaudeReply{Text: strings.Repeat("word ", words)} })
	s := onClaude(b, claude)
	for _, route := range []string{"/v1/messages", "/v1/chat/completions"} {
		b.Run(route, func(b *testing.B) {
			for b.Loop() {
				_, body := s.request("POST", route, `{"stream":true,"messages":[{"role":"user","content":"Talk."}]}`)
				lab.True(b, strings.Count(body, "word") == words, "%.200s", body)
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*words), "ms/token")
		})
	}
}

func TestARecallBesideAClientsCallIsAnsweredOnClaude(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	read := readingOn(1)
	looked := false
	claude.Answer(func(r lab.ClaudeRequest) lab.ClaudeReply {
		reply := read(r)
		if !looked && r.Body.Get(`tools.#(name=="recall")`).Exists() {
			looked = true
			reply.Text = "Both."
			reply.Blocks = []object{{"type": "text", "text": "At once."}}
			query := encoded(object{"query": "Hallowmere"})
			reply.Calls = append(reply.Calls, lab.Call{Name: "recall", Arguments: query})
		}
		return reply
	})
	agent := newClaudeAgent(onClaude(t, claude))
	answer := func(reply gjson.Result, text string) gjson.Result {
		id := reply.Get("content.@reverse.0.id").Str
		return agent.step(object{"type": "tool_result", "tool_use_id": id, "content": text})
	}
	reply := agent.step(object{"type": "text", "text": "Go through the ledger."})
	for step := 0; !looked && step < 200; step++ {
		reply = answer(reply, lab.Seed(step).Prose(300)+" Hallowmere owes nine. "+lab.Seed(-step).Prose(300))
	}
	lab.Equal(t, "the client's calls", reply.Get("content.#.name").Raw, `["bash"]`)
	before, refusals, id := lastOf(claude).Usage, len(refusalsOf(claude)), agent.id
	answer(reply, "The end.")
	newest := lastOf(claude).Body.Get("messages.@reverse")
	lab.Equal(t, "the lookup", newest.Get("3.content.#.[type,name]").Raw,
		`[["thinking"],["text"],["text"],["tool_use","recall"]]`)
	lab.Contains(t, newest.Get("2.content.0.content").Str, "Hallowmere owes nine.")
	lab.Equal(t, "the client's call", newest.Get("1.content.#.name").Raw, `["bash"]`)
	lab.Equal(t, "tokens from the cache", lastOf(claude).Usage.Cached, before.Cached+before.Stored)
	lab.Equal(t, "refusals", len(refusalsOf(claude)), refusals)
	lab.Equal(t, "the conversation", agent.id, id)
}

func TestAnOverloadHasTheStatusThatEachAPIKnows(t *testing.T) {
	t.Parallel()
	claude := lab.NewClaude(t)
	overloaded := lab.ClaudeReply{Status: 529, Error: "overloaded_error"}
	claude.Answer(func(lab.ClaudeRequest) lab.ClaudeReply { return overloaded })
	s := onClaude(t, claude)
	const hello = `{"input":"Hello.","messages":[{"role":"user","content":"Hello."}]}`
	lab.Equal(t, completions, s.status("POST", completions, hello), http.StatusServiceUnavailable)
	lab.Equal(t, responsesRoute, s.status("POST", responsesRoute, hello), http.StatusServiceUnavailable)
	lab.Equal(t, messagesRoute, s.status("POST", messagesRoute, `{"messages":[{"role":"user","content":"Hello."}]}`), 529)
}
