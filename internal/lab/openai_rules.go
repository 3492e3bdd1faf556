package lab

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
)

// The rules follow the types of OpenAI's Python library, version 3.77, and the errors that its users have reported.

const longestOpenAIReply = 128_000

var (
	sharedMembers = strings.Fields(`model metadata parallel_tool_calls prompt_cache_key prompt_cache_options
		prompt_cache_retention safety_identifier service_tier store stream stream_options tool_choice tools user`)
	openAIMembers = map[chat.Route][]string{
		chat.Completions: strings.Fields(`messages max_completion_tokens reasoning_effort response_format verbosity`),
		chat.Responses:   strings.Fields(`input client_metadata include instructions max_output_tokens reasoning text`),
	}
	openAIToolName = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
)

// check returns why the service would refuse a request, or "".
func (r OpenAIRequest) check() string {
	if r.Route == chat.Responses {
		return cmp.Or(r.checkMembers(), r.checkItems())
	}
	return cmp.Or(r.checkMembers(), r.checkCompletions())
}

func (r OpenAIRequest) checkMembers() string {
	for name := range r.Body.Map() {
		switch {
		case name == "max_tokens" && r.Route == chat.Completions:
			return "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
		case name == "temperature", name == "top_p":
			return "Unsupported parameter: '" + name + "' is not supported with this model."
		case !slices.Contains(sharedMembers, name) && !slices.Contains(openAIMembers[r.Route], name):
			return "Unknown parameter: '" + name + "'."
		}
	}
	for _, name := range append(texts(r.Body.Get("tools.#.name")), texts(r.Body.Get("tools.#.function.name"))...) {
		if !openAIToolName.MatchString(name) {
			return "Invalid 'tools[].name': string too long, or it does not match the pattern."
		}
	}
	if r.limit() > longestOpenAIReply {
		return fmt.Sprintf("max_tokens is too large: %d. This model supports at most 128000 completion tokens.", r.limit())
	}
	return ""
}

func (r OpenAIRequest) checkCompletions() string {
	if r.Body.Get("tools.0").Exists() && r.Body.Get("reasoning_effort").Str != "none" {
		return "Function tools with reasoning_effort are not supported for " + OpenAIModel + " in /v1/chat/completions. " +
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'."
	}
	return ""
}

func (r OpenAIRequest) checkItems() string {
	const leastLimit = 16
	if limit := r.limit(); limit > 0 && limit < leastLimit {
		return "Invalid 'max_output_tokens': integer below minimum value."
	}
	open, ids := map[string]string{}, map[string]bool{}
	for i, item := range r.Items() {
		kind, id, callID := item.Get("type").Str, item.Get("id").Str, item.Get("call_id").Str
		switch {
		case id != "" && ids[id]:
			return "Duplicate item found with id " + id + "."
		case kind == "reasoning" && item.Get("content.0").Exists():
			return fmt.Sprintf("Invalid 'input[%d].content': array too long.", i)
		case kind == "reasoning" && item.Get("encrypted_content").Str != encrypted(id):
			return "The encrypted content for item " + id + " could not be verified."
		case strings.HasSuffix(id, afterThought) && !ids["rs_"+strings.Split(id, "_")[1]]:
			return "Item '" + id + "' of type '" + kind + "' was provided without its required 'reasoning' item: 'rs_'."
		case callID != "" && strings.HasSuffix(kind, "_call"):
			open[callID] = kind
		case callID != "" && open[callID]+"_output" != strings.Replace(kind, "search_output", "search_call_output", 1):
			return "No tool call found for function call output with call_id " + callID + "."
		default:
			delete(open, callID)
		}
		ids[id] = true
	}
	for callID := range open {
		return "No tool output found for function call " + callID + "."
	}
	return ""
}

// afterThought ends the id of an item that came after an item of reasoning, and may not come back without it.
const afterThought = "_t"

// encrypted returns the content of the item of reasoning with that id.
func encrypted(id string) string { return "gAAAA" + hashed(id) }
