package responses

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

var (
	// sharedOptions are those of Chat Completions that this API has under the same name.
	sharedOptions = []string{
		"metadata", "moderation", "prompt_cache_key", "prompt_cache_options", "prompt_cache_retention",
		"safety_identifier", "service_tier", "store", "temperature", "top_p", "user",
	}
	// toolOptions are too, but are refused without tools.
	toolOptions = []string{"parallel_tool_calls", "tool_choice"}
	// renamedOptions have a counterpart under another name.
	renamedOptions = []string{
		"max_completion_tokens", "max_tokens", "reasoning_effort", "response_format", "stream", "verbosity",
	}
)

// Untranslated names the options of Chat Completions that MembersFor leaves out.
func Untranslated(options wire.Object) (names []string) {
	translated := slices.Concat(sharedOptions, toolOptions, renamedOptions)
	for name := range options {
		if !slices.Contains(translated, name) {
			names = append(names, name)
		}
	}
	return names
}

// minOutputTokens is the lowest limit that the service takes.
const minOutputTokens = 16

// MembersFor returns what stands in this API for a request's options in Chat Completions. With wantsSummary they ask
// for a summary of the reasoning, which is all of it that can be read.
func MembersFor(options wire.Object, hasTools, wantsSummary bool) wire.Object {
	asked := gjson.ParseBytes(wire.Encode(options))
	members := wire.Object{"store": false} // this API keeps every request, unless it is told not to
	for name, value := range options {
		if slices.Contains(sharedOptions, name) || hasTools && slices.Contains(toolOptions, name) {
			members[name] = value
		}
	}
	if limit := cmp.Or(asked.Get("max_completion_tokens").Int(), asked.Get("max_tokens").Int()); limit > 0 {
		members["max_output_tokens"] = max(limit, minOutputTokens)
	}
	if thinking := reasoningFor(asked.Get("reasoning_effort").Str, wantsSummary); len(thinking) > 0 {
		members["reasoning"] = thinking
	}
	if text := textFor(asked); len(text) > 0 {
		members["text"] = text
	}
	return members
}

func reasoningFor(effort string, wantsSummary bool) wire.Object {
	thinking := wire.Object{}
	if effort != "" {
		thinking["effort"] = effort
	}
	if wantsSummary && effort != "none" {
		thinking["summary"] = "auto"
	}
	return thinking
}

func textFor(asked gjson.Result) wire.Object {
	text := wire.Object{}
	if given := asked.Get("response_format"); given.IsObject() {
		format := membersOf(given.Get("json_schema"))
		format["type"] = given.Get("type").Str
		text["format"] = format
	}
	if verbosity := asked.Get("verbosity").Str; verbosity != "" {
		text["verbosity"] = verbosity
	}
	return text
}

// IncludeReasoning has a request ask for its reasoning in the encrypted form that the next one can bring back.
func IncludeReasoning(members wire.Object) {
	const encrypted = "reasoning.encrypted_content"
	var included []string
	_ = json.Unmarshal(wire.Encode(members["include"]), &included) // what is no list includes nothing
	if !slices.Contains(included, encrypted) {
		members["include"] = append(included, encrypted)
	}
}

// OwnMembers returns a copy of the client's. A question of ours, such as for a summary, gets all that shapes the cached
// prompt, and nothing that would shape the answer.
func (n *Native) OwnMembers(forQuestion bool) wire.Object {
	members := wire.Object{}
	for name, value := range n.Members {
		members[name] = value
	}
	if !forQuestion {
		return members
	}
	members["store"] = false
	if text := gjson.ParseBytes(n.Members["text"]); text.IsObject() {
		withoutFormat := membersOf(text)
		delete(withoutFormat, "format")
		members["text"] = withoutFormat
	}
	if n.Members["tool_choice"] != nil {
		members["tool_choice"] = "none" // or there could be no answer at all
	}
	return members
}
