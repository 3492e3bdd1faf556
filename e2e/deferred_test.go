package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

// declared returns the tool of that name among those that a request declares to the engine.
func declared(r lab.Request, name string) gjson.Result {
	return gjson.Get(encoded(r.Body["tools"]), fmt.Sprintf("#(function.name==%q).function", name))
}

// offered returns the schemas that stand among a request's messages.
func offered(r lab.Request) (tools []gjson.Result) {
	for line := range strings.Lines(r.Text()) {
		if strings.HasPrefix(line, `{"name":`) {
			tools = append(tools, gjson.Parse(line))
		}
	}
	return tools
}

// throughCaller returns a call of a deferred tool as a model writes it.
func throughCaller(call chat.Call) chat.Call {
	call.Arguments = fmt.Sprintf(`{"name": %q, "arguments": %s}`, call.Name, call.Arguments)
	call.Name = "call_tool"
	return call
}

func offeredNames(r lab.Request) (names []string) {
	for _, tool := range offered(r) {
		names = append(names, tool.Get("name").Str)
	}
	return names
}

// using is calling, for deferred tools. It takes pairs of a name and its arguments.
func using(pairs ...string) (reply lab.Reply) {
	for i := 0; i < len(pairs); i += 2 {
		call := chat.Call{ID: fmt.Sprint("call", i), Name: pairs[i], Arguments: pairs[i+1]}
		reply.Calls = append(reply.Calls, throughCaller(call))
	}
	return reply
}

func finding(query string) lab.Reply { return calling("load_tool", `{"query":%q}`, query) }

const gardenTask = "Water the fern on shelf 3."

// gardener returns a client of the proxy with so many tools.
func (s *server) gardener(tools int) *outsider {
	o := s.outsider("Be brief.", gardenTask)
	o.members = object{"tools": lab.Catalogue(tools)}
	return o
}

// answerCalls adds a result for each call of a reply.
func (o *outsider) answerCalls(reply gjson.Result, text string) {
	for _, id := range reply.Get("tool_calls.#.id").Array() {
		o.messages = append(o.messages, object{"role": "tool", "tool_call_id": id.Str, "content": text})
	}
}

// checkOneStart wants the same system prompt and tools in every step, and each step well formed.
func (s *server) checkOneStart() {
	s.t.Helper()
	start := func(r lab.Request) string { return r.Messages[0].Text() + encoded(r.Body["tools"]) }
	steps := s.Requests(lab.IsStep)
	for i, step := range steps {
		checkRequest(s.t, step)
		lab.Equal(s.t, fmt.Sprint("the start of step ", i), start(step), start(steps[0]))
	}
}

// inShapeOf returns tools as a route other than Chat Completions takes them.
func inShapeOf(route string, tools []object) (shaped []object) {
	for _, tool := range tools {
		f := tool["function"].(object)
		one := object{"name": f["name"], "description": f["description"], "input_schema": f["parameters"]}
		if route == responsesRoute {
			one = object{"type": "function", "name": f["name"], "description": f["description"], "parameters": f["parameters"]}
		}
		shaped = append(shaped, one)
	}
	return shaped
}

func TestAClientOfAnyRouteGetsOnlyCallsThatFitItsOwnTools(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	asked := []object{saying("user", gardenTask)}
	for route, request := range map[string]object{
		completions:    {"messages": asked, "tools": lab.Catalogue(60)},
		"/v1/messages": {"messages": asked, "tools": inShapeOf("/v1/messages", lab.Catalogue(60)), "max_tokens": 99},
		responsesRoute: {"input": asked, "tools": inShapeOf(responsesRoute, lab.Catalogue(60))},
	} {
		for _, streams := range []bool{false, true} {
			s.replies(
				finding("prune_yucca"),
				using("prune_yucca", `{"shelf":"top"}`),
				using("repot_tulips", `{}`),
				using("prune_yucca", `{"shelf":7}`, "measure_lotus", `{}`, "water_fern", `{"shelf":3}`),
			)
			request["stream"] = streams
			request["user"] = fmt.Sprint(route, streams)
			response, body := s.request("POST", route, encoded(request))
			lab.Equal(t, route+" "+body, response.StatusCode, http.StatusOK)
			if route == responsesRoute { // it repeats the tools
				body = strings.ReplaceAll(body, encoded(request["tools"]), "")
			}
			lab.Contains(t, strings.ReplaceAll(body, `\"`, `"`), `"prune_yucca"`, `{"shelf":7}`, `"water_fern"`, `{"shelf":3}`)
			lab.Lacks(t, body, "load_tool", "call_tool", "top\\", "repot_tulip", "measure_lotus")
			lab.Contains(t, response.Header.Get("Precis-Tools"), "; of=60")

			last := s.lastStep()
			lab.Contains(t, last.Text(), "at '/shelf': got string, want integer", "The nearest are:\n- repot_tulip\n")
			lab.Contains(t, strings.Join(offeredNames(last), " "), "water_fern", "prune_yucca", "repot_tulip")
			lab.Contains(t, last.Text(), "Never do it twice a day.", "Where it stands, counted from the door.")
			lab.Contains(t, declared(last, "load_tool").Get("description").Str, "water_fern, prune_fern", "measure_yucca")
			lab.True(t, strings.HasSuffix(last.Last(), gardenTask), "the request is not repeated: %s", last.Last())
		}
	}
	lab.Contains(t, s.get("/history"), "6 one-shot requests")
}

func TestALimitThatFallsOnSearchesDoesNotEndTheRequest(t *testing.T) {
	t.Parallel()
	cut := finding("prune_aloe")
	cut.Calls = append(cut.Calls, chat.Call{ID: "next", Name: "load_tool", Arguments: `{"query": "`})
	cut.Finish = "length"
	s := scripted(t, 4096).replies(cut, using("prune_aloe", `{"shelf":1}`))
	lab.Equal(t, "the call", s.gardener(60).ask().Get("tool_calls.0.function.name").Str, "prune_aloe")
	lab.Equal(t, "searches in the prompt", strings.Count(encoded(s.lastStep().Messages), "query"), 1)
}

func TestToolsThatFitAreLeftAsTheyAre(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--recall", "0").replies(calling("water_fern", `{"shelf":"any"}`))
	o := s.gardener(12)
	lab.Equal(t, "the call", o.ask().Get("tool_calls.0.function.arguments").Str, `{"shelf":"any"}`)
	lab.Equal(t, "the tools", encoded(s.lastStep().Body["tools"]), encoded(lab.Catalogue(12)))
	lab.Equal(t, "the request", s.lastStep().Last(), gardenTask)
	lab.Equal(t, "the header", o.header.Get("Precis-Tools"), "")
}

func TestTenToolsBroughtInOneByOneCostNoCache(t *testing.T) {
	t.Parallel()
	prefill := map[string]float64{}
	for _, how := range []string{"declared", "found", "added by the client"} {
		s := scripted(t, 8192)
		o, all := s.gardener(200), lab.Catalogue(210)
		if how == "declared" {
			o.members["tools"] = all[200:]
		}
		for i, tool := range all[200:] {
			name := tool["function"].(object)["name"].(string)
			s.replies(finding(name), using(name, `{"shelf": 1}`))
			switch how {
			case "declared":
				s.replies(calling(name, `{"shelf": 1}`))
			case "found":
				o.members["tools"] = all
			default:
				o.members["tools"] = all[:201+i]
			}
			reply := o.ask()
			lab.Equal(t, how, reply.Get("tool_calls.0.function.name").Str, name)
			o.answerCalls(reply, lab.Seed(i).Prose(40))
		}
		s.checkOneStart()
		prefill[how] = float64(s.computed()) / float64(s.lastStep().Prompt)
	}
	t.Log(prefill)
	lab.Below(t, "the prefill with tools that are found", prefill["found"], prefill["declared"]+0.1)
	lab.Below(t, "with tools that the client adds", prefill["added by the client"], prefill["declared"]+0.1)
}

func TestToolsInUseOutlastCompactionsAndTheOthersLeave(t *testing.T) {
	t.Parallel()
	s := scripted(t, 3072, "--masking", "off")
	o := s.gardener(60)
	for step := range 24 {
		s.replies(using([]string{"prune_yucca", "measure_aloe"}[step%2], fmt.Sprintf(`{"shelf": %d}`, step)))
		o.answerCalls(o.ask(), lab.Seed(step).Prose(150))
		if step > 1 {
			lab.Contains(t, strings.Join(offeredNames(s.lastStep()), " "), "prune_yucca", "measure_aloe")
		}
	}
	s.checkOneStart()
	lab.Above(t, "summarised messages", o.figure("Precis-Summarised"), 10)
	lab.Equal(t, "the tools in view", strings.Join(slices.Sorted(slices.Values(offeredNames(s.lastStep()))), " "),
		"measure_aloe prune_yucca recall")
	lab.Equal(t, "the header", o.header.Get("Precis-Tools"), "2; of=60")
	lab.Lacks(t, encoded(s.Requests(nil)[0].Body), "recall")
	lab.True(t, strings.HasPrefix(s.lastStep().Messages[1].Text(), "[Loaded tools"), "they do not open the messages")

	s.replies(using("recall", `{"number": 2}`), lab.Reply{Text: "Done."})
	lab.Equal(t, "the reply after a recall", o.ask().Get("content").Str, "Done.")
	lab.Contains(t, s.lastStep().Last(), "[Quoted from #2")
}

func TestALaterRequestGetsItsToolsAndTalkGetsNone(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	o := s.gardener(60)
	say := func(text string) string {
		o.messages = append(o.messages, saying("user", text))
		o.ask()
		return s.lastStep().Last()
	}
	o.ask()
	lab.Equal(t, "talk", say("Thanks, that was quick."), "Thanks, that was quick.")
	lab.Contains(t, say("Is it time to repot the peony?"), `"name":"repot_peony"`)
	say("Yes, go ahead.")
	lab.Contains(t, s.lastStep().Text(), `"name":"repot_peony"`)
	s.checkOneStart()
}

func TestAToolThatTheClientRemovesOrChangesLeavesTheView(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).replies(using("water_fern", `{"shelf": 3}`))
	o := s.gardener(60)
	o.answerCalls(o.ask(), "Done.")
	tools := lab.Catalogue(60)
	tools[0] = lab.Function("water_fern", "Mist it.", object{"type": "object"})
	o.members["tools"] = slices.Delete(tools, 1, 2)
	s.replies(using("prune_fern", `{"shelf": 3}`), lab.Reply{Text: "It cannot be pruned."})
	lab.Equal(t, "the reply", o.ask().Get("content").Str, "It cannot be pruned.")
	last := s.lastStep()
	lab.Contains(t, last.Text(), "[Result of water_fern]\nDone.", "Mist it.", `there is no tool "prune_fern"`)
	lab.Lacks(t, last.Text()+encoded(last.Body["tools"]), "water the fern.", "prune the fern.", " prune_fern,")
}

func TestToolChoiceHoldsWithDeferredTools(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).replies(calling("repot_aloe", `{"shelf":1}`))
	o := s.gardener(60)
	o.members["tool_choice"] = object{"type": "function", "function": object{"name": "repot_aloe"}}
	o.ask()
	lab.Equal(t, "the tools", gjson.Get(encoded(s.lastStep().Body), "tools.#.function.name").Raw, `["repot_aloe"]`)

	o = s.replies(finding("aloe"), using("repot_aloe", `{"shelf":1}`)).gardener(60)
	o.members["tool_choice"] = "required"
	o.members["n"] = 1
	lab.Equal(t, "the call", o.ask().Get("tool_calls.0.function.name").Str, "repot_aloe")
	lab.Equal(t, "the choice", s.lastStep().Body["tool_choice"], any("required"))

	s.replies(using("repot_aloe", `{}`))
	request := object{"messages": []object{saying("user", "Repot it.")}, "tools": lab.Catalogue(60)}
	request["tool_choice"] = "required"
	response, body := s.request("POST", completions, encoded(request))
	lab.Equal(t, "the status", response.StatusCode, http.StatusInternalServerError)
	lab.Contains(t, body, "In 5 tries the model made no call that fits")

	delete(request, "tool_choice")
	lab.Equal(t, "with neither a call nor words", s.status("POST", completions, encoded(request)), response.StatusCode)
	s.replies(append(slices.Repeat([]lab.Reply{using("repot_aloe", `{}`)}, 4), lab.Reply{Text: "Which shelf?"})...)
	answer, _ := s.answered(completions, request)
	lab.Equal(t, "the reply", answer.Get("choices.0.message.content").Str, "Which shelf?")
	lab.Contains(t, s.lastStep().Last(), "No tool can be called now.")
	lab.Equal(t, "the last choice", s.lastStep().Body["tool_choice"], any("none"))
}

func TestWhatAClientDefersStaysOutOfViewUntilItsSearchFindsIt(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192).replies(calling("ToolSearch", `{}`), using("prune_fern", `{"shelf":3}`))
	tools := inShapeOf("/v1/messages", lab.Catalogue(8))
	for _, tool := range tools {
		tool["defer_loading"] = true
	}
	agent := newClaudeAgent(s)
	agent.members = object{"max_tokens": 99, "system": "Be brief."}
	agent.members["tools"] = append(tools, object{"name": "ToolSearch", "input_schema": object{"type": "object"}})
	id := agent.step(object{"type": "text", "text": "Prune the fern."}).Get("content.0.id").Str
	lab.Lacks(t, encoded(s.lastStep().Body), "prune_fern")
	lab.True(t, declared(s.lastStep(), "ToolSearch").Exists(), "the tool that is not deferred is not declared")

	found := []object{{"type": "tool_reference", "tool_name": "prune_fern"}}
	reply := agent.step(object{"type": "tool_result", "tool_use_id": id, "content": found})
	lab.Equal(t, "the call", reply.Get("content.0.[name,input]").Raw, `["prune_fern",{"shelf":3}]`)
	lab.Equal(t, "the tools in view", strings.Join(offeredNames(s.lastStep()), " "), "prune_fern")
	s.checkOneStart()
}

func TestTooManyNamesAreSearchedForAndWhatCannotFitIsRefused(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048).replies(finding("measure a lotus9"), finding("huge"), using("measure_lotus9", `{"shelf":1}`))
	o := s.gardener(0)
	o.members["tools"] = append(lab.Catalogue(1999), lab.Function("huge", lab.Seed(1).Prose(2000), object{}))
	lab.Equal(t, "the call", o.ask().Get("tool_calls.0.function.name").Str, "measure_lotus9")
	lab.Lacks(t, encoded(s.lastStep().Body["tools"]), "water_fern")
	lab.Contains(t, s.lastStep().Text(), `"name":"measure_lotus9"`, "cannot be shown in this window of 2,048")

	messages := []object{saying("system", lab.Seed(2).Prose(2000)), saying("user", gardenTask)}
	response, body := s.request("POST", completions, encoded(object{"messages": messages, "tools": lab.Catalogue(60)}))
	lab.Equal(t, "the status", response.StatusCode, http.StatusBadRequest)
	lab.Contains(t, body, "The system prompt and tools take 3,", "a window of 2,048")
}

func TestAToolIsFoundBesideAPasteThatLeavesRoomForAStep(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	tools := append(lab.Catalogue(60),
		lab.Function("large", lab.Seed(1).Prose(700), object{}), lab.Function("larger", lab.Seed(2).Prose(800), object{}))
	both := lab.Reply{Calls: []chat.Call{finding("large").Calls[0], finding("larger").Calls[0]}}
	outcomes := map[string]bool{}
	const fillsTheWindow = 2000 // words; that leaves no room for any step, whatever its tool
	for words := 0; words < fillsTheWindow; words += 100 {
		o := s.replies(both, lab.Reply{Text: "Done."}).outsider("Be brief.", lab.Seed(words).Prose(words)+"\n\n"+gardenTask)
		o.members = object{"tools": tools}
		o.ask()
		last := s.lastStep()
		for _, name := range []string{"large", "larger"} {
			isFound := strings.Contains(last.Text(), "Loaded, to call with call_tool:\n- "+name+"\n")
			isLeftOut := strings.Contains(last.Text(), "no room to load these too: "+name+".")
			isShown := slices.Contains(offeredNames(last), name)
			lab.True(t, !isFound || isShown != isLeftOut, "%s at %d words: %s", name, words, last.Last())
			outcomes[fmt.Sprint(isFound, isLeftOut)] = true
		}
	}
	lab.Equal(t, "outcomes: shown, left out, and too large", len(outcomes), 3)
}

func TestTokensAreCountedWithTheToolsThatWouldBeInView(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--recall", "0")
	request := object{"messages": []object{saying("user", gardenTask)}, "max_tokens": 9}
	request["tools"] = inShapeOf("/v1/messages", lab.Catalogue(60))
	counted, _ := s.answered("/v1/messages/count_tokens", request)
	s.answered("/v1/messages", request)
	lab.Equal(t, "tokens", int(counted.Get("input_tokens").Int()), s.lastStep().Prompt)
}

func TestOnceTheToolsFitAgainOursDoNotReachTheClient(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).replies(finding("aloe"), using("water_fern", `{"shelf":1}`))
	o := s.gardener(60)
	o.answerCalls(o.ask(), "Done.")
	o.members["tools"] = lab.Catalogue(4)
	s.replies(finding("prune"), calling("prune_fern", `{"shelf":1}`))
	lab.Equal(t, "the calls", o.ask().Get("tool_calls.#.function.name").Raw, `["prune_fern"]`)
	lab.Contains(t, s.lastStep().Last(), "Call one directly")
	lab.Equal(t, "offered tools", len(offered(s.lastStep())), 0)
}

func TestOnClaudeToolsAreDeferredOnlyWhereTheyCrowdAndTheBillFalls(t *testing.T) {
	t.Parallel()
	run := func(tools int, proxied bool) *lab.Claude {
		claude := lab.NewClaude(t)
		claude.Window = 32_000
		step := 0
		claude.Answer(func(r lab.ClaudeRequest) lab.ClaudeReply { // the worst case: every tool has to be found first
			step++
			name := gjson.Get(encoded(lab.Catalogue(tools)), fmt.Sprint(len(r.Body.Get("messages").Array()), ".function.name"))
			call := chat.Call{Name: name.Str, Arguments: `{"shelf":1}`}
			if r.Body.Get(`tools.#(name=="call_tool")`).Exists() {
				call = []chat.Call{throughCaller(call), finding(name.Str).Calls[0]}[step%2]
			}
			return lab.ClaudeReply{Thought: "Next.", Calls: []lab.Call{{Name: call.Name, Arguments: call.Arguments}}}
		})
		s := &server{t: t, url: claude.URL}
		if proxied {
			s = onClaude(t, claude, "--prices", claudePrices)
		}
		agent := newClaudeAgent(s)
		agent.members["tools"] = inShapeOf("/v1/messages", lab.Catalogue(tools))
		agent.work(8)
		lab.Lacks(t, encoded(agent.messages), "call_tool", "load_tool")
		lab.Contains(t, encoded(agent.messages), `{"shelf":1}`)
		lab.Equal(t, "refusals", strings.Join(refusalsOf(claude), "; "), "")
		return claude
	}
	lab.Equal(t, "tools that fit", lastOf(run(100, true)).Body.Get("tools.#").Int(), 100)
	through, alone := run(260, true), run(260, false)
	lab.Equal(t, "the tools", lastOf(through).Body.Get("tools.#.name").Raw, `["call_tool","load_tool"]`)
	t.Logf("the bill is %.2f of the client's own", through.Bill()/alone.Bill())
	lab.Below(t, "the bill", through.Bill(), alone.Bill())
}
