package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

func onOpenAI(t testing.TB, address string, args ...string) *server {
	usual := []string{"--engine", address, "--engine-key", lab.OpenAIKey, "--window", "200000"}
	return newServer(t, append(usual, args...)...).start()
}

// thinkingThenLooking has the model think, read a file, and then think and answer.
func thinkingThenLooking(r lab.OpenAIRequest) lab.OpenAIReply {
	if strings.Contains(r.Body.Raw, `"call_`) {
		return lab.OpenAIReply{Thinks: 50, Text: "It is read."}
	}
	call := lab.Call{Name: "read_file", Arguments: `{"path":"0.txt"}`}
	return lab.OpenAIReply{Thinks: 50, Thought: "I will look.", Calls: []lab.Call{call}}
}

func TestAChatOnOpenAIKeepsItsReasoningBetweenSteps(t *testing.T) {
	t.Parallel()
	for _, isKnown := range []bool{true, false} {
		service := lab.NewOpenAI(t)
		service.Answer(thinkingThenLooking)
		address := map[bool]string{true: service.URL, false: service.BareURL}[isKnown]
		turn := onOpenAI(t, address, "--workspace", files(t, 1, 20)).open("").say("Read 0.txt.")

		lab.Equal(t, "the thought", turn.only("reasoning").texts(), "I will look.")
		lab.Equal(t, "the reply", turn.only("delta").texts(), "It |is |read.")
		last := service.Last()
		lab.Equal(t, "the items", last.Body.Get("input.#.type").Raw,
			`["message","message","reasoning","function_call","function_call_output"]`)
		lab.Equal(t, "stored at the service", last.Body.Get("store").Raw, "false")
		lab.Equal(t, "refusals, of which one says to use Responses", len(service.Refusals()) == 0, isKnown)
		lab.AtMost(t, "refusals", len(service.Refusals()), 1)
	}
}

func TestWithoutResponsesToolsGoWithoutReasoning(t *testing.T) {
	t.Parallel()
	service := lab.NewOpenAI(t)
	service.Answer(thinkingThenLooking)
	gateway := inFront(t, &lab.Script{URL: service.Host},
		func(w http.ResponseWriter, r *http.Request) bool {
			if r.URL.Path == responsesRoute {
				http.NotFound(w, r)
			}
			return r.URL.Path == responsesRoute
		})
	turn := onOpenAI(t, gateway, "--workspace", files(t, 1, 20)).open("").say("Read 0.txt.")
	lab.Equal(t, "the reply", turn.only("assistant").last().Text, "It is read.")
	lab.Equal(t, "the effort", service.Last().Body.Get("reasoning_effort").Str, "none")
}

func TestTheOfficialClientsWorkOnOpenAI(t *testing.T) {
	t.Parallel()
	service := lab.NewOpenAI(t)
	service.Answer(func(r lab.OpenAIRequest) lab.OpenAIReply {
		if strings.Contains(r.Body.Raw, "function_call_output") {
			return lab.OpenAIReply{Thinks: 9, Text: "High water is at six."}
		}
		call := lab.Call{Name: r.Body.Get("tools.0.name").Str, Arguments: `{"port":"Skarn"}`}
		return lab.OpenAIReply{Thinks: 9, Thought: "I will ask.", Calls: []lab.Call{call}}
	})
	const script = `
import sys, openai, anthropic
ours = openai.OpenAI(base_url=sys.argv[1] + "/v1", api_key="any")
theirs = anthropic.Anthropic(base_url=sys.argv[1], api_key="any")
model, tool = "gpt-stand-in", {"name": "tide", "parameters": {"type": "object"}}

ask = dict(model=model, tools=[{"type": "function", **tool}], reasoning={"effort": "xhigh", "summary": "auto"})
with ours.responses.stream(input="When?", **ask) as stream:
    first = stream.get_final_response()
result = {"type": "function_call_output", "call_id": first.output[1].call_id, "output": "6"}
asked = [{"role": "user", "content": "When?"}]
named = [{"type": "item_reference", "id": item.id} for item in first.output]
print("by id:", ours.responses.create(input=[result], previous_response_id=first.id, **ask).output_text)
print("by items:", ours.responses.create(input=asked + named + [result], **ask).output_text)
print("whole:", ours.responses.create(input=asked + [i.to_dict() for i in first.output] + [result], **ask).output_text)

said = [{"role": "user", "content": "Tell me when."}]
ask = dict(model=model, tools=[{"type": "function", "function": tool}])
with ours.chat.completions.stream(messages=said, **ask) as stream:
    call = stream.get_final_completion().choices[0].message.tool_calls[0]
said += [{"role": "assistant", "tool_calls": [call.model_dump()]}]
said += [{"role": "tool", "tool_call_id": call.id, "content": "6"}]
print("completions:", ours.chat.completions.create(messages=said, **ask).choices[0].message.content)

said = [{"role": "user", "content": "And when?"}]
ask = dict(model=model, max_tokens=150000, tools=[{"name": "mcp__" + "tide" * 20, "input_schema": {"type": "object"}}])
with theirs.messages.stream(messages=said, **ask) as stream:
    reply = stream.get_final_message()
result = {"type": "tool_result", "tool_use_id": reply.content[-1].id, "content": "6"}
said += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": [result]}]
with theirs.messages.stream(messages=said, **ask) as stream:
    print("messages:", len(reply.content[-1].name), stream.get_final_text())
`
	printed, err := lab.Python(t, "-c", script, onOpenAI(t, service.URL).url).CombinedOutput()
	lab.True(t, err == nil, "%v: %s", err, printed)
	for _, way := range []string{"by id:", "by items:", "whole:", "completions:", "messages: 85"} {
		lab.Contains(t, string(printed), way+" High water is at six.")
	}
	for _, r := range service.Requests() {
		if strings.Contains(r.Body.Raw, "function_call_output") {
			lab.Contains(t, r.Body.Get("input.#.type").Raw, `"reasoning","function_call"`)
		}
	}
	lab.Equal(t, "the effort", service.Requests()[0].Body.Get("reasoning.effort").Str, "xhigh")
	lab.Equal(t, "refusals: tools on Completions, and the limit", len(service.Refusals()), 2)
}

func TestAReasoningModelHasRoomForASummaryAndATitle(t *testing.T) {
	t.Parallel()
	for _, thinks := range []int{3000, 100_000} {
		for _, isKnown := range []bool{true, false} {
			service := lab.NewOpenAI(t)
			summaries := 0
			service.Answer(func(r lab.OpenAIRequest) lab.OpenAIReply {
				switch last := r.Items()[len(r.Items())-1].Raw; {
				case strings.Contains(last, "a title"):
					return lab.OpenAIReply{Thinks: 3000, Text: "The village"}
				case strings.Contains(last, "Write a summary"):
					summaries++
					return lab.OpenAIReply{Thinks: thinks, Text: "They talked about the village."}
				}
				return lab.OpenAIReply{Text: lab.Seed(1).Prose(200)}
			})
			s := onOpenAI(t, map[bool]string{true: service.URL, false: service.BareURL}[isKnown], "--titles=true")
			c := s.open("")
			c.say("Hello.")
			lab.Equal(t, "the title", c.until("title").last().Text, "The village")
			made := c.compact(1)
			lab.Equal(t, "the model wrote it", made.Summary == "They talked about the village.", thinks == 3000)
			lab.Equal(t, "summaries that were paid for", summaries, 1)
		}
	}
}

func TestARefusalIsShownAsOne(t *testing.T) {
	t.Parallel()
	service, claude := lab.NewOpenAI(t), lab.NewClaude(t)
	service.Answer(func(lab.OpenAIRequest) lab.OpenAIReply { return lab.OpenAIReply{Refusal: "I cannot help."} })
	claude.Answer(func(lab.ClaudeRequest) lab.ClaudeReply { return lab.ClaudeReply{Refuses: true} })
	for i, s := range []*server{onOpenAI(t, service.URL), onOpenAI(t, service.BareURL), onClaude(t, claude)} {
		c := s.open("")
		turn := c.post("Help.").until("idle")
		lab.Equal(t, "the code", turn.only("error").last().Code, chat.CodeRefused)
		lab.Contains(t, s.get("/c/"+c.id), `data-ending="refused"`)

		terminal := program("chat", "--server", s.url)
		terminal.Stdin = strings.NewReader("Help.\n")
		printed, err := terminal.CombinedOutput()
		lab.True(t, err != nil && strings.Contains(string(printed), "refused to answer"), "%v: %s", err, printed)

		for _, route := range []string{completions, responsesRoute, messagesRoute} {
			list := map[bool]string{true: "input", false: "messages"}[route == responsesRoute]
			_, answer := s.request("POST", route, fmt.Sprintf(`{%q:[%s]}`, list, helloUser))
			saysSo := strings.Contains(answer, `"refusal"`) || strings.Contains(answer, `"content_filter"`)
			lab.True(t, saysSo, "engine %d, %s: %s", i, route, answer)
		}
	}
}

func TestAFailureWithinAResponseKeepsItsCode(t *testing.T) {
	t.Parallel()
	service := lab.NewOpenAI(t)
	service.Answer(func(lab.OpenAIRequest) lab.OpenAIReply { return lab.OpenAIReply{Fails: "insufficient_quota"} })
	s := onOpenAI(t, service.URL)
	_, answer := s.request("POST", responsesRoute, `{"input":"Hello.","stream":true}`)
	lab.Contains(t, answer, "response.failed", `"code":"insufficient_quota"`)
	lab.Equal(t, completions, s.status("POST", messagesRoute, `{"stream":true,"messages":[`+helloUser+`]}`), 429)
	lab.Equal(t, "requests", len(service.Requests()), 2)
}

// responsesAgent is a client of Responses that keeps its own history, as Codex does.
type responsesAgent struct {
	s     *server
	input []json.RawMessage
}

func (a *responsesAgent) work(steps int) {
	a.input = append(a.input, json.RawMessage(`{"role":"user","content":"Go through the ledger."}`))
	for step := range steps {
		body := encoded(object{
			"model": lab.OpenAIModel, "instructions": lab.Seed(1).Prose(900), "input": a.input, "store": false,
			"tools": []object{{"type": "function", "name": "bash", "parameters": object{"type": "object"}}},
		})
		response, answer := a.s.request("POST", responsesRoute, body, "Authorization", "Bearer "+lab.OpenAIKey)
		lab.True(a.s.t, response.StatusCode == http.StatusOK, "step %d: %s", step, answer)
		lab.Lacks(a.s.t, answer, `"recall"`)
		for _, item := range gjson.Get(answer, "output").Array() {
			a.input = append(a.input, json.RawMessage(item.Raw))
		}
		for _, id := range gjson.Get(answer, "output.#.call_id").Array() {
			result := object{"type": "function_call_output", "call_id": id.Str, "output": lab.Seed(step).Prose(600)}
			a.input = append(a.input, json.RawMessage(encoded(result)))
		}
	}
}

func TestALongRunOnOpenAICostsLessAndLooksThingsUp(t *testing.T) {
	t.Parallel()
	const steps = 80
	run := func(through bool) *lab.OpenAI {
		service := lab.NewOpenAI(t)
		lookups := 0
		service.Answer(func(r lab.OpenAIRequest) lab.OpenAIReply {
			calls := []lab.Call{{Name: "bash", Arguments: fmt.Sprintf(`{"command":"cat %d.txt"}`, len(r.Items()))}}
			if lookups < 2 && r.Body.Get(`tools.#(name=="recall")`).Exists() { // alone, and then beside the client's
				calls = append([]lab.Call{{Name: "recall", Arguments: `{"query":"3.txt"}`}}, calls[:lookups]...)
				lookups++
			}
			return lab.OpenAIReply{Thinks: 20, Calls: calls}
		})
		agent := &responsesAgent{s: &server{t: t, url: service.Host}}
		if through {
			agent.s = onOpenAI(t, service.URL, "--prices", claudePrices)
		}
		agent.work(steps)
		return service
	}
	alone, through := run(false), run(true)
	lab.Equal(t, "refusals", strings.Join(through.Refusals(), "; "), "")
	lab.Equal(t, "requests, with one lookup of its own", len(through.Requests()), steps+1)
	lab.Below(t, "the bill", through.Bill(), 0.8*alone.Bill())
	for i, r := range through.Requests()[:5] {
		lab.Equal(t, "a request before any edit", r.Body.Get("[input,tools,instructions]").Get("@ugly").String(),
			alone.Requests()[i].Body.Get("[input,tools,instructions]").Get("@ugly").String())
	}
}

// TestCodexFinishesATaskWithASubAgent runs the real Codex, which for this model's name sends its agents' words to one
// another as items of their own.
func TestCodexFinishesATaskWithASubAgent(t *testing.T) {
	t.Parallel()
	const model, task, finding = "gpt-5.6-sol", "Count the groats in the ledger.", "There are 4711 groats."
	_, env := lab.Coder(t, "codex")
	for _, isNative := range []bool{true, false} {
		service := lab.NewOpenAI(t)
		service.Models = []string{model}
		service.Answer(func(r lab.OpenAIRequest) lab.OpenAIReply {
			prompt := fmt.Sprint(r.Items())
			switch {
			case !strings.Contains(prompt, "spawned_it") && strings.Contains(prompt, task):
				return lab.OpenAIReply{Text: finding}
			case strings.Contains(prompt, finding):
				return lab.OpenAIReply{Text: "My helper says: " + finding}
			case strings.Contains(prompt, "spawned_it"):
				return agentCall(r, "", "wait_agent", object{"timeout_ms": 30000})
			}
			order := object{"task_name": "counter", "message": task, "fork_turns": "none"}
			return agentCall(r, "spawned_it", "spawn_agent", order)
		})
		address := map[bool]string{true: service.URL, false: service.BareURL}[isNative]
		command := program("launch", "--listen", newServer(t).args[1], "--data", t.TempDir(), "--engine", address,
			"--engine-key", lab.OpenAIKey, "--window", "200000", "codex", "exec", "--skip-git-repo-check", "Ask a helper.")
		command.Dir = t.TempDir()
		command.Env = slices.Concat(command.Env, env, secluded(t, t.TempDir()), []string{"PWD=" + command.Dir})
		var said output
		command.Stdout, command.Stderr = &said, &said
		lab.OK(t, command.Start())
		timer := time.AfterFunc(time.Minute, func() { _ = command.Process.Signal(os.Kill) })
		err := command.Wait()
		timer.Stop()
		lab.True(t, err == nil, "%v: %s; refused: %q", err, chat.Tail(said.String(), 1500), service.Refusals())
		lab.Contains(t, said.String(), "My helper says: "+finding)
		lab.Equal(t, "its own items arrived", strings.Contains(service.Last().Body.Raw, `"agent_message"`), isNative)
	}
}

// agentCall returns a call of one of Codex's tools for agents, which is in a namespace or has a longer name.
func agentCall(r lab.OpenAIRequest, id, name string, arguments object) lab.OpenAIReply {
	const namespace = "collaboration"
	call := object{"type": "function_call", "name": name, "namespace": namespace, "arguments": encoded(arguments)}
	call["call_id"] = fmt.Sprint(id, "call", len(r.Items()))
	if strings.Contains(r.Body.Raw, `"`+namespace+"__"+name+`"`) {
		call["name"] = namespace + "__" + name
		delete(call, "namespace")
	}
	return lab.OpenAIReply{Items: []object{call}}
}
