package anthropic

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/wire"
)

// maxTemperature is the highest temperature, where OpenAI's goes up to 2.
const maxTemperature = 1

// translated are the options in OpenAI's API that have a counterpart in this one.
var translated = []string{
	"max_completion_tokens", "max_tokens", "parallel_tool_calls", "reasoning_effort", "response_format", "stop",
	"stream", "temperature", "tool_choice", "top_k", "top_p",
}

// Untranslated names the options that MembersFor leaves out, or cannot carry whole.
func Untranslated(options gjson.Result) (names []string) {
	isBlank := func(stop gjson.Result) bool { return strings.TrimSpace(stop.Str) == "" }
	altered := map[string]bool{
		"temperature":     options.Get("temperature").Num > maxTemperature,
		"stop":            slices.ContainsFunc(options.Get("stop").Array(), isBlank),
		"response_format": options.Get("response_format.type").Str != "text" && schemaIn(options) == nil,
	}
	for name := range options.Map() {
		if altered[name] || !slices.Contains(translated, name) {
			names = append(names, name)
		}
	}
	return names
}

func schemaIn(options gjson.Result) json.RawMessage {
	for _, path := range []string{"response_format.json_schema.schema", "response_format.schema"} {
		if schema := options.Get(path); schema.IsObject() {
			return json.RawMessage(schema.Raw)
		}
	}
	return nil
}

// MembersFor returns what stands in this API for a request's options in OpenAI's.
func MembersFor(options wire.Object, hasTools bool) wire.Object {
	asked := gjson.ParseBytes(wire.Encode(options))
	members := wire.Object{}
	if limit := cmp.Or(asked.Get("max_completion_tokens").Int(), asked.Get("max_tokens").Int()); limit > 0 {
		members["max_tokens"] = limit
	}
	if temperature := asked.Get("temperature"); temperature.Type == gjson.Number {
		members["temperature"] = min(temperature.Num, maxTemperature)
	}
	for _, name := range []string{"top_p", "top_k"} {
		if value := asked.Get(name); value.Type == gjson.Number {
			members[name] = json.RawMessage(value.Raw)
		}
	}
	var stops []string
	for _, stop := range asked.Get("stop").Array() {
		if strings.TrimSpace(stop.Str) != "" { // the service takes no other
			stops = append(stops, stop.Str)
		}
	}
	if stops != nil {
		members["stop_sequences"] = stops
	}
	if choice := toolChoice(asked); choice != nil && hasTools {
		members["tool_choice"] = choice
	}
	addOutputConfig(members, asked)
	if asked.Get("tool_choice").Str == "required" {
		delete(members, "thinking") // the service refuses both at once
	}
	return members
}

func toolChoice(asked gjson.Result) wire.Object {
	kind := map[string]string{"none": "none", "required": "any"}[asked.Get("tool_choice").Str]
	oneCall := asked.Get("parallel_tool_calls").Type == gjson.False
	switch {
	case oneCall && kind != "none":
		return wire.Object{"type": cmp.Or(kind, "auto"), "disable_parallel_tool_use": true}
	case kind != "":
		return wire.Object{"type": kind}
	}
	return nil
}

func addOutputConfig(members wire.Object, asked gjson.Result) {
	config := wire.Object{}
	if schema := schemaIn(asked); schema != nil {
		config["format"] = wire.Object{"type": "json_schema", "schema": schema}
	}
	if effort := asked.Get("reasoning_effort").Str; effort == "none" {
		members["thinking"] = wire.Object{"type": "disabled"}
	} else if effort != "" {
		config["effort"] = cmp.Or(map[string]string{"minimal": "low"}[effort], effort)
		members["thinking"] = wire.Object{"type": "adaptive", "display": "summarized"}
	}
	if len(config) > 0 {
		members["output_config"] = config
	}
}

// ForQuestion returns what a question of ours, such as for a summary, has of a client's request: all that shapes the
// cached prompt, and nothing that would shape the answer. The answer may take so many tokens, besides any thought.
func (n *Native) ForQuestion(tokens int) *Native {
	if n == nil {
		return nil
	}
	question := *n
	question.Members = maps.Clone(n.Members)
	delete(question.Members, "stop_sequences")
	delete(question.Members, "output_format")
	if config := n.Members["output_config"]; config != nil {
		question.Members["output_config"], _ = sjson.DeleteBytes(slices.Clone(config), "format") // the path is valid
	}
	if kind := gjson.GetBytes(n.Members["tool_choice"], "type").Str; kind == "any" || kind == "tool" {
		question.Members["tool_choice"] = wire.Encode(wire.Object{"type": "none"}) // or there could be no answer at all
	}
	budget := gjson.GetBytes(n.Members["thinking"], "budget_tokens").Int()
	question.Members["max_tokens"] = wire.Encode(int64(tokens) + budget)
	return &question
}
