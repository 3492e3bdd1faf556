package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

// fate is what becomes of a request with one engine.
type fate struct {
	has, lacks []string // in the body that the engine gets, whose members are sorted
	ignored    string   // the whole of the header
	refusal    string
}

func gets(parts ...string) fate { return fate{has: parts} }
func named(list string) fate    { return fate{ignored: list} }
func refusal(text string) fate  { return fate{refusal: text} }

func (f fate) without(parts ...string) fate {
	f.lacks = parts
	return f
}

func (f fate) naming(list string) fate {
	f.ignored = list
	return f
}

// fates are those with llama-server, an OpenAI-compatible service, and Anthropic's API.
type fates [3]fate

func all(f fate) fates                      { return fates{f, f, f} }
func butClaude(others, claude fate) fates   { return fates{others, others, claude} }
func butService(others, service fate) fates { return fates{others, service, others} }

// field is some members of a request, which stand beside or in place of those of the shortest one.
type field struct {
	members string
	fates   fates
}

// fieldEngine is a server with one of those three.
type fieldEngine struct {
	name string
	*server
	last func() any // the body that the engine got last
}

func fieldEngines(t *testing.T) []fieldEngine {
	local := scripted(t, 4096)
	standIn := lab.NewStandIn(t, 4096)
	service := newServer(t, "--engine", standIn.URL).start()
	service.Script = standIn
	claude := lab.NewClaude(t)
	return []fieldEngine{
		{"llama-server", local, func() any { return local.lastStep().Body }},
		{"a service", service, func() any { return service.lastStep().Body }},
		{"Claude", onClaude(t, claude), func() any { return lastOf(claude).Body.Value() }},
	}
}

func TestNoFieldLosesItsMeaningInSilence(t *testing.T) {
	t.Parallel()
	const hello = `"messages":[{"role":"user","content":"Hello."}]`
	engines := fieldEngines(t)
	for _, api := range []struct {
		route, shortest string
		fields          []field
	}{
		{completions, hello, slices.Concat(completionsOptions(), completionsTools(), completionsMessages())},
		{responsesRoute, `"input":"Hello."`, slices.Concat(responsesOptions(), responsesTools(), responsesItems())},
		{messagesRoute, hello + `,"max_tokens":900`, slices.Concat(messagesOptions(), messagesTools(), messagesBlocks())},
	} {
		for row, f := range api.fields {
			var body map[string]json.RawMessage
			lab.OK(t, json.Unmarshal([]byte("{"+api.shortest+","+f.members+"}"), &body))
			for i, e := range engines {
				t.Run(fmt.Sprint(api.route, " ", chat.Line(f.members, 50), " ", e.name), func(t *testing.T) {
					f.fates[i].check(t, e, api.route, encoded(body), fmt.Sprint(api.route, row))
				})
			}
		}
	}
}

func (f fate) check(t *testing.T, e fieldEngine, route, body, session string) {
	response, answer := e.request("POST", route, body, "Session-Id", session)
	if f.refusal != "" {
		lab.Equal(t, "the status", response.StatusCode, http.StatusBadRequest)
		lab.Contains(t, gjson.Get(answer, "error.message").Str, f.refusal)
		return
	}
	lab.True(t, response.StatusCode == http.StatusOK, "%d: %s", response.StatusCode, answer)
	ignored := strings.Split(response.Header.Get("Precis-Ignored"), ", ")
	slices.Sort(ignored)
	lab.Equal(t, "ignored", strings.Join(ignored, ", "), f.ignored)
	lab.Contains(t, encoded(e.last()), f.has...)
	lab.Lacks(t, encoded(e.last()), f.lacks...)
}

// passed returns the row for a member that goes on as it is, but not to Claude.
func passed(member string) field {
	return field{member, butClaude(gets(member), named(nameOf(member)))}
}

// forAService returns the row for one that only a service follows.
func forAService(member string) field {
	return field{member, fates{named(nameOf(member)), gets(member), named(nameOf(member))}}
}

// unfollowed returns the row for one that no engine gets.
func unfollowed(member string) field {
	return field{member, all(named(nameOf(member)).without(member))}
}

// forClaude returns the row for one that only Anthropic's API gets. The stand-in refuses those that are in beta.
func forClaude(member string, claude ...fate) field {
	return field{member, butClaude(named(nameOf(member)).without(member), append(claude, gets(member))[0])}
}

func nameOf(member string) string { return strings.Split(member, `"`)[1] }

const (
	aSchema  = `{"properties":{"a":{"type":"string"}},"type":"object"}`
	aPicture = "data:image/png;base64,AAAA"
	anObject = `"response_format":{"schema":{"type":"object"},"type":"json_object"}`
)

var (
	objectFates = func(member string) fates {
		return fates{gets(anObject), gets(`"response_format":{"type":"json_object"}`), gets("JSON object").naming(member)}
	}
	manyStops = `["a"` + strings.Repeat(`,"a"`, 256) + "]"
	onlyRead  = gets(`"name":"read"`).without("erase", "recall")
)

// choosing returns the fates of a choice of the tool read, by how OpenAI and Anthropic name its mode.
func choosing(mode, claudes string) fates {
	others, claude := onlyRead, onlyRead
	others.has = []string{`"name":"read"`, `"tool_choice":"` + mode + `"`}
	claude.has = []string{`"name":"read"`, claudes}
	return butClaude(others, claude)
}

func completionsOptions() []field {
	const format = `"response_format":{"json_schema":{"description":"Why","name":"n","schema":` + aSchema +
		`},"type":"json_schema"}`
	return []field{
		{`"max_tokens":77`, all(gets(`"max_tokens":77`))},
		{`"max_completion_tokens":77`, butClaude(gets(`"max_completion_tokens":77`), gets(`"max_tokens":77`))},
		{`"stop":"END"`, butClaude(gets(`"stop":"END"`), gets(`"stop_sequences":["END"]`))},
		passed(`"stop":["\n"]`),
		{`"stop":` + manyStops, all(refusal("at most 256"))},
		{`"stop":["` + strings.Repeat("a", 1025) + `"]`, all(refusal("1,024 bytes"))},
		{`"model":"` + strings.Repeat("m", 1025) + `"`, all(refusal("model must be"))},
		{`"model":7`, all(refusal("model must be"))},
		passed(`"temperature":0.5`), // which the stand-in refuses, as the newer models do
		passed(`"top_p":0.5`),
		{`"top_k":5`, fates{gets(`"top_k":5`), named("top_k"), named("top_k")}},
		passed(`"frequency_penalty":0.5`),
		passed(`"presence_penalty":0.5`),
		passed(`"logit_bias":{"7":1}`),
		passed(`"seed":7`),
		passed(`"n":1`),
		passed(`"novel":7`),
		{`"logprobs":true,"top_logprobs":2`, butClaude(gets(`"top_logprobs":2`), named("logprobs, top_logprobs"))},
		{`"logprobs":false,"service_tier":"auto","metadata":{},"stop":null`, all(named(""))},
		{`"user":"u","safety_identifier":"s","prompt_cache_key":"k"`, butClaude(gets(`"user":"u"`), named(""))},
		{`"stream":true,"stream_options":{"include_usage":true}`, all(gets(`"stream":true`))},
		{`"stream":true,"stream_options":{"include_obfuscation":true}`,
			butService(named("stream_options.include_obfuscation"), gets("include_obfuscation"))},
		{`"response_format":{"type":"json_object"}`, objectFates("response_format")},
		{format, fates{
			gets(format).naming("response_format.description"),
			gets(format),
			gets(`"format":{"schema":` + aSchema).naming("response_format.description"),
		}},
		{`"reasoning_effort":"low"`, fates{
			named("reasoning_effort"), gets(`"reasoning_effort":"low"`), gets(`"output_config":{"effort":"low"}`),
		}},
		{`"reasoning_effort":"none"`, fates{
			gets(`"enable_thinking":false`), gets(`"reasoning_effort":"none"`), gets(`"thinking":{"type":"disabled"}`),
		}},
		{`"chat_template_kwargs":{"a":1}`, fates{
			gets(`"chat_template_kwargs":{"a":1}`), named("chat_template_kwargs"), named("chat_template_kwargs"),
		}},
		forAService(`"audio":{"format":"wav","voice":"alloy"}`),
		forAService(`"metadata":{"a":"b"}`),
		forAService(`"modalities":["text","audio"]`),
		forAService(`"moderation":{"model":"m"}`),
		forAService(`"prediction":{"content":"Hi","type":"content"}`),
		forAService(`"prompt_cache_options":{"mode":"explicit"}`),
		forAService(`"prompt_cache_retention":"24h"`),
		forAService(`"service_tier":"flex"`),
		forAService(`"store":true`),
		forAService(`"verbosity":"low"`),
		forAService(`"web_search_options":{"search_context_size":"low"}`),
	}
}

func completionsTools() []field {
	const (
		read    = `{"type":"function","function":{"name":"read"}}`
		tools   = `"tools":[` + read + `,{"type":"function","function":{"name":"erase"}}],`
		allowed = tools + `"tool_choice":{"type":"allowed_tools","allowed_tools":{"mode":%q,"tools":[%s]}}`
	)
	return []field{
		{tools + `"tool_choice":"none"`, butClaude(gets(`"tool_choice":"none"`), gets(`"tool_choice":{"type":"none"}`))},
		{tools + `"tool_choice":` + read, choosing("required", `"type":"any"`)},
		{tools + `"tool_choice":{"function":{"name":"other"}}`, all(named("tool_choice").without("tool_choice"))},
		{tools + `"tool_choice":{"type":"novel"}`, all(refusal("tool_choice must be"))},
		{fmt.Sprintf(allowed, "required", read), choosing("required", `"type":"any"`)},
		{fmt.Sprintf(allowed, "auto", read), choosing("auto", `"tools"`)},
		{fmt.Sprintf(allowed, "auto", ""), all(gets("Hello.").without("tools", "tool_choice"))},
		{fmt.Sprintf(allowed, "auto", `{"function":{"name":"other"}}`), all(refusal(`"other"`))},
		{tools + `"parallel_tool_calls":false`,
			butClaude(gets(`"parallel_tool_calls":false`), gets(`"disable_parallel_tool_use":true`))},
		{tools + `"response_format":{"type":"json_object"}`, fates{
			named("response_format").without(anObject), gets("json_object"), gets("JSON object").naming("response_format"),
		}},
		{tools + `"response_format":{"type":"json_schema","json_schema":{"schema":` + aSchema + "}}",
			fates{named("tools"), gets(aSchema, "erase"), gets(aSchema, "erase")}},
		{`"tools":[{"type":"function","function":{"name":"f","description":"Why","strict":true,"parameters":` + aSchema +
			`}}]`, butClaude(gets("Why", aSchema, `"strict":true`), gets("Why", aSchema).naming("tools.strict"))},
		{`"tools":[{"type":"function","function":{"name":"f","parameters":{"required":["a"]}}}]`,
			all(gets(`"required":["a"]`))},
		{`"tools":[{"type":"custom","custom":{"name":"f"}}]`, all(refusal("/v1/responses"))},
		{`"functions":[{"name":"f"}]`, all(refusal("Use tools"))},
		{`"function_call":{"name":"f"}`, all(refusal("Use tools"))},
	}
}

func completionsMessages() []field {
	between := func(messages string) string {
		return `"messages":[{"role":"user","content":"Go."},` + messages + `,{"role":"user","content":"On."}]`
	}
	part := func(part string) string { return between(`{"role":"user","content":[` + part + `]}`) }
	const picture = `{"image_url":{"detail":"low","url":"` + aPicture + `"},"type":"image_url"}`
	return []field{
		{`"messages":[{"role":"user","name":"Ann","content":"Ayr."},{"role":"user","name":"Ben","content":"Bath."}]`,
			butService(gets(`[Message from Ann]\nAyr.`, `[Message from Ben]\nBath.`).without(`"name":"Ann"`),
				gets(`[Message from Ann]\nAyr.`, `"name":"Ann"`))},
		{`"messages":[{"role":"system","name":"host","content":"Rule."},{"role":"user","content":"Go."}]`,
			butService(gets(`[Message from host]\nRule.`), gets(`"name":"host"`))},
		{between(`{"role":"assistant","name":"Ann","content":"A."},{"role":"assistant","name":"Ben","content":"B."}`),
			all(gets("above: Ann. From here on: Ben]"))},
		{between(`{"role":"developer","content":"Rule."}`), butService(gets("[System] Rule."), gets(`"developer"`))},
		{between(`{"role":"assistant","refusal":"I will not."}`), all(gets("I will not."))},
		{between(`{"role":"assistant","content":[{"type":"refusal","refusal":"No way."}]}`), all(gets("No way."))},
		{between(`{"role":"assistant","content":"A.","audio":{"id":"a"}}`),
			butService(named("messages.audio"), gets(`"audio"`))},
		{between(`{"role":"assistant","function_call":{"name":"tide","arguments":"{}"}},` +
			`{"role":"function","name":"tide","content":"Six."}`), all(gets(`"name":"tide"`, `"content":"Six."`))},
		{between(`{"role":"assistant","tool_calls":[{"id":"c","type":"custom","custom":{"name":"sh","input":"pwd"}}]},` +
			`{"role":"tool","tool_call_id":"c","content":"/"}`), all(gets(`"name":"sh"`, "pwd"))},
		{part(`{"type":"text","text":"A.","prompt_cache_breakpoint":{"mode":"explicit"}}`),
			butService(named("content.prompt_cache_breakpoint"), gets("prompt_cache_breakpoint"))},
		{`"messages":[{"role":"system","content":[` + picture + `]},{"role":"user","content":"Go."}]`,
			butService(gets("Left out").naming("media"), gets("image_url"))},
		{`"messages":[{"role":"user","content":[` + picture + `]},{"role":"assistant","content":"Seen."},` +
			`{"role":"user","content":"On."}]`,
			fates{gets("Left out").naming("media"), gets(picture), gets(`"data":"AAAA"`).naming("content.detail")}},
		{`"messages":[{"role":"user","content":[{"type":"file","file":{"file_id":"f1"}}]},` +
			`{"role":"assistant","content":"Seen."},{"role":"user","content":"On."}]`,
			fates{gets("Left out").naming("media"), gets(`"file_id":"f1"`), gets("Left out").naming("media")}},
	}
}

func responsesOptions() []field {
	return []field{
		{`"instructions":"Rule."`, all(gets("Rule."))},
		{`"max_output_tokens":77`, all(gets(`"max_tokens":77`))},
		passed(`"temperature":0.5`),
		passed(`"top_p":0.5`),
		{`"user":"u","safety_identifier":"s","prompt_cache_key":"k","metadata":{"a":"b"},"store":false`, all(named(""))},
		{`"truncation":"auto","include":["reasoning.encrypted_content"],"background":false`, all(named(""))},
		{`"reasoning":{"effort":"low"}`, fates{
			named("reasoning.effort"), gets(`"reasoning_effort":"low"`), gets(`"output_config":{"effort":"low"}`),
		}},
		{`"reasoning":{"effort":"none"}`, fates{
			gets(`"enable_thinking":false`), gets(`"reasoning_effort":"none"`), gets(`"thinking":{"type":"disabled"}`),
		}},
		{`"reasoning":{"summary":"concise","mode":"pro","context":"all_turns"}`,
			all(named("reasoning.context, reasoning.mode, reasoning.summary"))},
		{`"text":{"format":{"type":"json_object"}}`, objectFates("text.format")},
		{`"text":{"format":{"type":"json_schema","name":"n","description":"Why","strict":true,"schema":` + aSchema + `}}`,
			fates{
				gets(aSchema).naming("text.format.description"),
				gets(aSchema, "Why", `"strict":true`),
				gets(aSchema).naming("text.format.description"),
			}},
		{`"text":{"verbosity":"low"}`, all(named("text.verbosity"))},
		{`"stream":true,"stream_options":{"include_obfuscation":true}`, all(named("stream_options.include_obfuscation"))},
		unfollowed(`"access_programs":{"cyber":"standard"}`),
		unfollowed(`"background_options":{"completion_window":"2h"}`),
		unfollowed(`"image":{"context_compression":"enabled"}`),
		unfollowed(`"include":["message.output_text.logprobs"]`),
		unfollowed(`"max_tool_calls":1`),
		unfollowed(`"moderation":{"model":"m"}`),
		unfollowed(`"prompt_cache_options":{"prewarm":true}`),
		unfollowed(`"prompt_cache_retention":"24h"`),
		unfollowed(`"service_tier":"flex"`),
		unfollowed(`"storage_routing":{"routing_key":"k"}`),
		unfollowed(`"top_logprobs":2`),
		unfollowed(`"truncation":"disabled"`),
		{`"background":true`, all(refusal("background"))},
		{`"conversation":"c"`, all(refusal("previous_response_id"))},
		{`"prompt":{"id":"p"}`, all(refusal("instructions"))},
		{`"previous_response_id":"resp_a_b"`, all(refusal("resp_a_b"))},
		{`"context_management":[{"type":"novel"}]`, all(refusal(`"novel"`))},
	}
}

func responsesTools() []field {
	const (
		read  = `{"type":"function","name":"read"}`
		tools = `"tools":[` + read + `,{"type":"function","name":"erase"}],`
	)
	return []field{
		{tools + `"tool_choice":` + read, choosing("required", `"type":"any"`)},
		{tools + `"tool_choice":{"type":"allowed_tools","mode":"auto","tools":[` + read + `]}`, choosing("auto", `"tools"`)},
		{tools + `"tool_choice":{"type":"file_search"}`, all(refusal(`"file_search"`))},
		{tools + `"parallel_tool_calls":false`,
			butClaude(gets(`"parallel_tool_calls":false`), gets(`"disable_parallel_tool_use":true`))},
		{`"tools":[{"type":"web_search"}],"tool_choice":"required"`, all(named("tool_choice, web_search"))},
		{`"tools":[{"type":"function","name":"f","description":"Why","strict":true,"parameters":` + aSchema + `}]`,
			butClaude(gets("Why", aSchema, `"strict":true`), gets("Why", aSchema).naming("tools.strict"))},
		{`"tools":[{"type":"function","name":"f","defer_loading":true,"allowed_callers":["programmatic"],` +
			`"output_schema":` + aSchema + `}]`, all(named("tools.allowed_callers, tools.output_schema"))},
		{`"tools":[{"type":"custom","name":"f","format":{"type":"grammar","syntax":"regex","definition":"a+b"}}]`,
			all(gets("a+b"))},
		{`"tools":[{"type":"namespace","name":"n","description":"Why","tools":[` + read + `]}]`,
			all(gets("n__read").naming("namespace.description"))},
	}
}

func responsesItems() []field {
	between := func(items string) string {
		return `"input":[{"role":"user","content":"Go."},` + items + `,{"role":"user","content":"On."}]`
	}
	part := func(part string) string { return between(`{"role":"user","content":[` + part + `]}`) }
	const call = `{"type":"function_call","call_id":"c","name":"f","arguments":"{}"},`
	return []field{
		{between(`{"type":"apply_patch_call","call_id":"c","operation":{}},` +
			`{"type":"apply_patch_call_output","call_id":"c","status":"failed","output":"a.txt"}`), failureFates},
		{between(call + `{"type":"function_call_output","call_id":"c","status":"incomplete","output":"Half"}`),
			all(gets("Half").naming("input.status"))},
		{between(`{"role":"assistant","content":"A.","phase":"commentary"}`), all(named("input.phase"))},
		{between(`{"role":"assistant","content":[{"type":"output_text","text":"A.","annotations":[{"url":"u"}]}]}`),
			all(named("content.annotations"))},
		{between(`{"type":"reasoning","encrypted_content":"gAAA"},{"role":"assistant","content":"A."}`),
			all(named("input.encrypted_content"))},
		{between(`{"type":"web_search_call","action":{"query":"tides"}}`), all(gets("tides"))},
		{between(`{"type":"novel"}`), all(refusal(`"novel"`))},
		{part(`{"type":"input_image","detail":"low","image_url":"` + aPicture + `"}`),
			fates{named("media"), gets(`"detail":"low"`), gets(`"data":"AAAA"`).naming("content.detail")}},
		{part(`{"type":"input_image","detail":"auto","file_id":"f1"}`), all(gets("f1").naming("content.file_id"))},
		{part(`{"type":"input_file","file_url":"plan.pdf"}`), all(gets("plan.pdf").naming("content.file_url"))},
	}
}

var failureFates = butClaude(gets(`The call failed with this error: a.txt`), gets(`"content":"a.txt","is_error":true`))

func messagesOptions() []field {
	inBeta := refusal("Extra inputs are not permitted")
	const format = `"output_config":{"format":{"schema":` + aSchema + `,"type":"json_schema"}}`
	return []field{
		{`"system":"Rule."`, all(gets("Rule.", `"max_tokens":900`))},
		{`"temperature":0.5`, butClaude(gets(`"temperature":0.5`), refusal("temperature"))},
		{`"top_k":5`, fates{gets(`"top_k":5`), named("top_k"), refusal("top_k")}},
		{`"stop_sequences":["END"]`, butClaude(named(""), gets(`"stop_sequences":["END"]`))},
		{`"stop_sequences":` + manyStops, all(refusal("at most 256"))},
		{`"metadata":{"user_id":"u"}`, butClaude(named(""), gets(`"user_id":"u"`))},
		{`"cache_control":{"type":"ephemeral","ttl":"1h"}`, fates{named(""), gets(`"ttl":"1h"`), gets(`"ttl":"1h"`)}},
		{format, butClaude(gets(`"schema":`+aSchema), gets(format))},
		{`"output_config":{"effort":"low"}`,
			fates{named("output_config.effort"), gets(`"reasoning_effort":"low"`), gets(`"effort":"low"`)}},
		{`"output_config":{"task_budget":{"total":9}}`, butClaude(named("output_config.task_budget"), gets("task_budget"))},
		{`"thinking":{"type":"disabled"}`, fates{
			gets(`"enable_thinking":false`), gets(`"reasoning_effort":"none"`), gets(`"thinking":{"type":"disabled"}`),
		}},
		{`"thinking":{"type":"enabled","budget_tokens":500}`,
			fates{gets(`"thinking_budget_tokens":500`), named("thinking.budget_tokens"), gets(`"budget_tokens":500`)}},
		{`"thinking":{"type":"adaptive","display":"omitted"}`, butClaude(named("thinking.display"), gets("omitted"))},
		{`"thinking":{"type":"between_tools"}`, butClaude(named("thinking.type"), gets("between_tools"))},
		{`"context_management":{"edits":[{"type":"clear_tool_uses_20250919","clear_tool_inputs":true},` +
			`{"type":"compact_20260112","pause_after_compaction":true}]}`,
			all(named("clear_tool_inputs, pause_after_compaction"))},
		{`"thread":{"type":"continue","previous_message_id":"m"}`, all(refusal("whole history"))},
		forClaude(`"container":"c"`),
		forClaude(`"diagnostics":{"previous_message_id":"m"}`),
		forClaude(`"inference_geo":"us"`),
		forClaude(`"service_tier":"standard_only"`),
		forClaude(`"speed":"fast"`),
		forClaude(`"billing_policy":{"type":"a"}`, inBeta),
		forClaude(`"compaction":{"type":"a"}`, inBeta),
		forClaude(`"fallback_credit_token":"t"`, inBeta),
		forClaude(`"fallbacks":"default"`, inBeta),
		forClaude(`"mcp_servers":[{"name":"n"}]`, inBeta),
		forClaude(`"resumption":{"type":"enabled"}`, inBeta),
		forClaude(`"server_timeout_minutes":15`, inBeta),
		forClaude(`"thread":{"type":"create"}`, inBeta),
	}
}

func messagesTools() []field {
	const (
		schema = `"input_schema":` + aSchema
		tools  = `"tools":[{"name":"read",` + schema + `},{"name":"erase",` + schema + `}],`
	)
	tool := func(members string) string {
		return `"tools":[{"name":"f",` + schema + "," + members + "}]"
	}
	return []field{
		{tools + `"tool_choice":{"type":"tool","name":"read"}`,
			butClaude(onlyRead, gets(`"tool_choice":{"name":"read","type":"tool"}`))},
		{tools + `"tool_choice":{"type":"none"}`, butClaude(gets(`"tool_choice":"none"`), gets(`{"type":"none"}`))},
		{tools + `"tool_choice":{"type":"novel"}`, butClaude(named("tool_choice"), gets("novel"))},
		{tools + `"tool_choice":{"type":"any","disable_parallel_tool_use":true}`, butClaude(
			gets(`"tool_choice":"required"`, `"parallel_tool_calls":false`), gets(`"disable_parallel_tool_use":true`))},
		{tool(`"input_examples":[{"a":"Skarn"}]`), all(gets("Skarn"))},
		{tool(`"strict":true,"defer_loading":true,"eager_input_streaming":true,"allowed_callers":["direct"]`), butClaude(
			named("tools.allowed_callers, tools.eager_input_streaming, tools.strict"),
			gets("allowed_callers", "defer_loading", "eager_input_streaming", "strict"))},
		{`"tools":[{"type":"web_search_20250305","name":"web_search"}]`, butClaude(named("web_search"), gets("20250305"))},
	}
}

func messagesBlocks() []field {
	block := func(block string) string { return `"messages":[{"role":"user","content":[` + block + `]}]` }
	step := func(ofCall, ofResult string) string {
		return `"messages":[{"role":"user","content":"Go."},` +
			`{"role":"assistant","content":[{"type":"tool_use","id":"c","name":"f","input":{}` + ofCall + `}]},` +
			`{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":"a.txt"` + ofResult + `}]}]`
	}
	// asItCame returns the row for a block that Claude gets whole, and other engines in part.
	asItCame := func(sent, kept, ignored string) field {
		return field{block(sent), butClaude(gets(kept).naming(ignored), gets(sent))}
	}
	system := func(message string) string { return `"messages":[{"role":"user","content":"Go."},` + message + "]" }
	const (
		effort  = `{"content":[],"output_config":{"effort":"low"},"role":"system"}`
		toolset = `,"toolset_name":"computer"`
	)
	return []field{
		{step("", `,"is_error":true`), failureFates},
		{step("", `,"status":"failed"`), failureFates},
		{step("", `,"is_error":false`), all(gets(`"content":"a.txt"`).without("failed", "is_error"))},
		{step("", `,"status":"running"`), butClaude(named("content.status"), gets(`"status":"running"`))},
		{step(toolset, toolset), butClaude(named("content.toolset_name"), gets(`"f"`+toolset, `"c"`+toolset))},
		{step(`,"caller":{"type":"code"}`, ""), butClaude(named("content.caller"), gets(`"caller":{"type":"code"}`))},
		{block(`{"type":"tool_result","tool_use_id":"lost","content":"a.txt","is_error":true}`),
			all(gets(`The call failed with this error: a.txt`))},
		asItCame(`{"citations":{"enabled":true},"context":"Old","source":{"data":"Tides.","type":"text"},`+
			`"title":"Plan","type":"document"}`, `Plan; Old]\nTides.`, "content.citations"),
		asItCame(`{"source":{"type":"url","url":"plan.pdf"},"type":"document"}`, "plan.pdf", "content.source"),
		asItCame(`{"source":{"file_id":"f1","type":"file"},"type":"image"}`, "f1", "content.source"),
		asItCame(`{"citations":[{"cited_text":"Six."}],"text":"At six.","type":"text"}`, "At six.", "content.citations"),
		asItCame(`{"content":[{"text":"Six.","type":"text"}],"source":"s","title":"T","type":"search_result"}`, "Six.", ""),
		asItCame(`{"file_id":"f1","type":"container_upload"}`, "f1", ""),
		{block(`{"type":"novel"}`), butClaude(refusal(`"novel"`), gets(`"novel"`))},
		{system(effort), butClaude(named("messages.output_config").without("[System]"), gets(effort))},
		{system(`{"role":"system","content":"Rule.","clear_at":"next_user_message"}`),
			butClaude(gets("[System] Rule.").naming("messages.clear_at"), gets("next_user_message"))},
	}
}

func TestWhatATemplateHasNoPlaceForIsNamed(t *testing.T) {
	t.Parallel()
	asked := object{"messages": []object{saying("user", "Hello.")}, "tools": lab.Tools, "reasoning_effort": "low"}
	ignored := map[string]string{"google-gemma-2-2b-it": "reasoning_effort, tools", "openai-gpt-oss-120b": ""}
	for template, want := range ignored {
		engine := lab.StartTiny(t, lab.Pruned, 4096, "--chat-template-file", lab.Template(t, template))
		response, _ := scriptedOn(t, engine).request("POST", completions, encoded(asked))
		lab.Equal(t, template, response.Header.Get("Precis-Ignored"), want)
	}
}

func TestLlamaServerIsHeldToAJSONObject(t *testing.T) {
	t.Parallel()
	s := newServer(t, "--engine", lab.StartTiny(t, "qwen3", 2048).URL).start()
	answer, _ := s.answered(completions, object{
		"messages":         []object{saying("user", "Hello.")},
		"response_format":  object{"type": "json_object"},
		"reasoning_effort": "none",
		"max_tokens":       4,
		"temperature":      0,
	})
	text := answer.Get("choices.0.message.content").Str
	lab.True(t, strings.HasPrefix(strings.TrimSpace(text), "{"), "the untrained model wrote %q", text)
}

func TestNoThinkingIsAskedOnlyOfAModelThatTakesIt(t *testing.T) {
	t.Parallel()
	service := lab.NewStandIn(t, 4096)
	service.Answer(func(r lab.Request) lab.Reply {
		if r.Body["reasoning_effort"] != nil {
			return lab.Reply{Status: http.StatusBadRequest, Error: `{"message":"Unknown parameter: reasoning_effort"}`}
		}
		return lab.Reply{Text: "Hello."}
	})
	asked := object{"messages": []object{saying("user", "Hi.")}, "thinking": object{"type": "disabled"}, "stream": true}
	response, body := newServer(t, "--engine", service.URL).start().request("POST", messagesRoute, encoded(asked))
	lab.Contains(t, body, "Hello.")
	lab.Equal(t, "ignored", response.Header.Get("Precis-Ignored"), "thinking")
}
