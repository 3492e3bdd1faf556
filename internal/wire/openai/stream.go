package openai

import (
	"cmp"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// ReadDelta returns the words in an event of a stream, or in an answer that came whole.
func ReadDelta(event []byte) (reasoning, text string) {
	choice := gjson.GetBytes(event, "choices.0")
	delta := choice.Get("delta")
	if !delta.Exists() {
		delta = choice.Get("message")
	}
	return cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str), delta.Get("content").Str
}

// EmptyChunk returns an event of a stream that adds nothing to the reply.
func EmptyChunk(id, model string, created int64) wire.Object {
	return wire.Object{
		"id":      id,
		"object":  "chat.completion.chunk",
		"created": created,
		"model":   model,
		"choices": []wire.Object{{"index": 0, "delta": wire.Object{}, "finish_reason": nil}},
	}
}

// AsCall returns the events of a reply, streamed or whole, with a call in place of their text.
func AsCall(events [][]byte, call chat.Call) (changed [][]byte) {
	function := wire.Object{"name": call.Name, "arguments": call.Arguments}
	calls := []wire.Object{{"index": 0, "id": call.ID, "type": "function", "function": function}}
	for i, event := range events {
		// The paths are well formed, so no edit fails.
		said := "choices.0.delta"
		if !gjson.GetBytes(event, said).Exists() {
			said = "choices.0.message"
		}
		if gjson.GetBytes(event, said+".content").Exists() {
			event, _ = sjson.SetBytes(event, said+".content", "")
		}
		if i == 0 {
			event, _ = sjson.SetBytes(event, said+".tool_calls", calls)
		}
		if gjson.GetBytes(event, "choices.0.finish_reason").Str != "" {
			event, _ = sjson.SetBytes(event, "choices.0.finish_reason", "tool_calls")
		}
		changed = append(changed, event)
	}
	return changed
}
