package lab

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The rules follow the types of Anthropic's Python library, version 2.25, and the service's documented errors.

const longestClaudeReply = 128_000

var (
	claudeMembers = strings.Fields(`model messages max_tokens cache_control container context_management diagnostics
		inference_geo metadata output_config service_tier speed stop_sequences stream system thinking tool_choice tools`)
	claudeCallID = regexp.MustCompile(`^[a-zA-Z0-9_-]+$`)
)

// check returns why the service would refuse a request, or "".
func (c *Claude) check(r ClaudeRequest, prompt claudePrompt) string {
	if prompt.tokens() > c.Window {
		return fmt.Sprintf("prompt is too long: %d tokens > %d maximum", prompt.tokens(), c.Window)
	}
	return cmp.Or(checkMembers(r), checkTurns(r.Body.Get("messages").Array()), checkBlocks(r, prompt))
}

func checkMembers(r ClaudeRequest) string {
	for name := range r.Body.Map() {
		if name == "temperature" || name == "top_p" || name == "top_k" {
			return "`" + name + "` is deprecated for this model."
		}
		if !slices.Contains(claudeMembers, name) {
			return name + ": Extra inputs are not permitted"
		}
	}
	limit := r.Body.Get("max_tokens").Int()
	binds := strings.Contains(r.Header.Get("Anthropic-Beta"), "thinking-binding-controls")
	switch {
	case r.Body.Get("thinking.block_binding").Exists() && !binds:
		return "thinking.block_binding: Extra inputs are not permitted"
	case r.Body.Get("thinking.block_binding").Exists() && r.Body.Get("thinking.type").Str == "between_tools":
		return "thinking.between_tools.block_binding: Extra inputs are not permitted"
	case strings.HasSuffix(r.Path, "/count_tokens") && limit > 0:
		return "max_tokens: Extra inputs are not permitted"
	case strings.HasSuffix(r.Path, "/count_tokens"):
	case limit < 1 || limit > longestClaudeReply:
		return "max_tokens: it must be from 1 to the model's maximum"
	case limit <= r.Body.Get("thinking.budget_tokens").Int():
		return "`max_tokens` must be greater than `thinking.budget_tokens`"
	}
	return ""
}

func checkTurns(messages []gjson.Result) string {
	var awaited, used []string
	role := ""
	for i, m := range messages {
		before := role
		role = m.Get("role").Str
		if role == "system" && before != "user" || before == "system" && role != "assistant" {
			return fmt.Sprintf("messages.%d: a system message must follow the user's and come before the assistant's", i)
		}
		blocks := claudeBlocks(m.Get("content"))
		answered := texts(m.Get(`content.#(type=="tool_result")#.tool_use_id`))
		resultsLead := len(answered) == 0 || blocks[len(answered)-1].Get("type").Str == "tool_result"
		slices.Sort(awaited)
		slices.Sort(answered)
		isEmpty := len(blocks) == 0 && !m.Get("output_config").Exists()
		if isEmpty || !resultsLead || !slices.Equal(awaited, answered) {
			return fmt.Sprintf("messages.%d: each `tool_use` must have a `tool_result` at the start of the next message", i)
		}
		awaited = texts(m.Get(`content.#(type=="tool_use")#.id`))
		used = append(used, awaited...)
	}
	slices.Sort(used)
	switch {
	case len(slices.Compact(slices.Clone(used))) < len(used):
		return "`tool_use` ids must be unique"
	case role == "" || role == "assistant":
		return "This model does not support assistant message prefill. The conversation must end with a user message."
	}
	return ""
}

func texts(list gjson.Result) (all []string) {
	for _, one := range list.Array() {
		all = append(all, one.Str)
	}
	return all
}

func checkBlocks(r ClaudeRequest, prompt claudePrompt) string {
	drops := r.Body.Get("thinking.block_binding.prefix_mismatch_behavior").Str == "drop_block"
	marks := 0
	for _, block := range prompt {
		if block.Get("cache_control").Exists() {
			marks++
		}
		if refusal := block.check(drops); refusal != "" {
			return refusal
		}
	}
	if marks > claudeMarks {
		return fmt.Sprintf("A maximum of %d blocks with cache_control may be provided. Found %d.", claudeMarks, marks)
	}
	return ""
}

func (b claudeBlock) check(dropsStaleThoughts bool) string {
	signed, boundTo, _ := strings.Cut(b.Get("signature").Str, ".")
	switch kind := b.Get("type").Str; {
	case kind == "text" && strings.TrimSpace(b.Get("text").Str) == "":
		return "text content blocks must contain non-whitespace text"
	case kind == "tool_use" && !claudeCallID.MatchString(b.Get("id").Str):
		return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'"
	case kind == "function" || kind == "image_url" || kind == "file":
		return "Input tag '" + kind + "' does not match any of the expected tags"
	case kind != "thinking":
	case b.Get("cache_control").Exists():
		return "thinking.cache_control: Extra inputs are not permitted"
	case signed != hashed(b.Get("thinking").Str):
		return "Invalid `signature` in `thinking` block"
	case boundTo != b.said && !dropsStaleThoughts:
		return "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
	}
	return ""
}
