package openai

import (
	"cmp"
	"encoding/json"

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
	return cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str),
		delta.Get("content").Str + delta.Get("refusal").Str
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

// CallChunks returns an event for each call of a reply, in the stream that another event is part of.
func CallChunks(reply chat.Message, other []byte) (events [][]byte) {
	stream := gjson.ParseBytes(other)
	chunks := Events{ID: stream.Get("id").Str, Model: stream.Get("model").Str, Created: stream.Get("created").Int()}
	message := NewMessage(reply)
	message.Sign(reply)
	for i, call := range message.Calls {
		piece, _ := sjson.SetBytes(wire.Encode(call), "index", i) // the path is valid
		delta := wire.Object{"tool_calls": []json.RawMessage{piece}}
		events = append(events, wire.Encode(chunks.with(wire.Object{"delta": delta, "finish_reason": nil})))
	}
	return events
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

// Events writes the events of a reply that has only words.
type Events struct {
	ID, Model string
	Created   int64
}

// Words returns an event that adds text to the reply.
func (e Events) Words(text string, isFirst bool) []byte {
	delta := wire.Object{"content": text}
	if isFirst {
		delta["role"] = chat.Assistant
	}
	return wire.Encode(e.with(wire.Object{"delta": delta, "finish_reason": nil}))
}

// End returns the last two events of a reply, which must have its usage.
func (e Events) End(reply chat.Message) (finish, usage []byte) {
	counts := EmptyChunk(e.ID, e.Model, e.Created)
	counts["choices"] = []wire.Object{}
	counts["usage"] = usageOf(reply)
	return wire.Encode(e.with(wire.Object{"delta": wire.Object{}, "finish_reason": finishOf(reply)})), wire.Encode(counts)
}

// Whole returns the answer for a reply that is not streamed. It must have its usage.
func (e Events) Whole(reply chat.Message) []byte {
	answer := e.with(wire.Object{"message": NewMessage(reply), "finish_reason": finishOf(reply)})
	answer["object"] = "chat.completion"
	answer["usage"] = usageOf(reply)
	return wire.Encode(answer)
}

func (e Events) with(choice wire.Object) wire.Object {
	choice["index"] = 0
	event := EmptyChunk(e.ID, e.Model, e.Created)
	event["choices"] = []wire.Object{choice}
	return event
}

func finishOf(reply chat.Message) string {
	if reply.Ending == chat.Cut {
		return "length"
	}
	return "stop"
}

func usageOf(reply chat.Message) wire.Object {
	u := reply.Usage
	return wire.Object{"prompt_tokens": u.Prompt, "completion_tokens": u.Reply, "total_tokens": u.Prompt + u.Reply}
}
