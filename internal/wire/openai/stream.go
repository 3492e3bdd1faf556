package openai

import (
	"cmp"

	"github.com/tidwall/gjson"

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
