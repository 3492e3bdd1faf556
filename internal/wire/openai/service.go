package openai

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// What hosted services add to this API.

// ReadWhole is ReadMessage for messages that may go back to a service, which needs its signatures with them.
// It also reads a refusal, and a call in its older form.
func ReadWhole(message gjson.Result) ([]chat.Message, error) {
	messages, err := ReadMessage(message)
	if len(messages) == 0 {
		return nil, err
	}
	m := &messages[0]
	if details := message.Get("reasoning_details"); details.IsArray() {
		m.Details = json.RawMessage(details.Raw)
	}
	calls := message.Get("tool_calls").Array()
	for i := range m.Calls {
		if extra := calls[i].Get("extra_content"); extra.IsObject() {
			m.Calls[i].Extra = string(wire.Encode(json.RawMessage(extra.Raw)))
		}
	}
	if older := message.Get("function_call"); older.IsObject() && m.Role == chat.Assistant {
		m.Calls = append(m.Calls, readCall("", older)) // its result has no id either
	}
	m.Text = cmp.Or(m.Text, message.Get("refusal").Str)
	return messages, err
}

// Sign adds to a message the signatures that came with m, its original.
func (message *Message) Sign(m chat.Message) {
	message.Details = m.Details
	for i, call := range m.Calls {
		if json.Valid([]byte(call.Extra)) {
			message.Calls[i].Extra = json.RawMessage(call.Extra)
		}
	}
}

// Mark asks for the prompt to be cached up to the message's end. Only a part of text can carry that, in the
// member of that name.
func (message *Message) Mark(name string, mark json.RawMessage) {
	parts, _ := message.Content.([]any)
	if text, isText := message.Content.(string); isText && text != "" {
		parts = []any{wire.Object{"type": "text", "text": text}}
	}
	for _, part := range slices.Backward(parts) {
		if text, isText := part.(wire.Object); isText {
			text[name] = mark
			message.Content, message.isMarked = parts, true
			return
		}
	}
}

// Breakpoint is the member of a part that is OpenAI's cache mark, and ExplicitBreakpoint is its value.
const (
	Breakpoint         = "prompt_cache_breakpoint"
	ExplicitBreakpoint = `{"mode":"explicit"}`
)
