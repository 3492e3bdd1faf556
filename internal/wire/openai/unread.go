package openai

import (
	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

// Unread names what ReadWhole leaves out of a message.
func Unread(message gjson.Result) []string {
	names := wire.Unread("messages", message, "role", "content", "name", "refusal", "tool_calls", "tool_call_id",
		"function_call", "reasoning", "reasoning_content", "reasoning_details")
	for _, part := range message.Get("content").Array() {
		if part.Get("text").Exists() { // any other is passed on whole
			names = append(names, wire.Unread("content", part, "type", "text")...)
		}
	}
	return names
}
