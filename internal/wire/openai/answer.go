package openai

import (
	"encoding/json"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Answer writes in this API's shape a reply that came in another's.
type Answer struct {
	ID, Model string
	Created   int64

	begun bool
}

// Words returns the event for more of the reply.
func (a *Answer) Words(reasoning, text string) json.RawMessage {
	delta := wire.Object{"content": text}
	if reasoning != "" {
		delta = wire.Object{"reasoning_content": reasoning}
	}
	return a.chunk(delta, nil)
}

// End returns the events that follow the words: the calls, the reason and the usage.
func (a *Answer) End(reply chat.Message) (events []json.RawMessage) {
	for i, call := range NewMessage(reply).Calls {
		piece := wire.Object{"index": i, "id": call.ID, "type": call.Type, "function": call.Function}
		events = append(events, a.chunk(wire.Object{"tool_calls": []wire.Object{piece}}, nil))
	}
	events = append(events, a.chunk(wire.Object{}, a.reason(reply)))
	last := EmptyChunk(a.ID, a.Model, a.Created)
	last["choices"] = []wire.Object{}
	last["usage"] = usage(reply.Usage)
	return append(events, wire.Encode(last))
}

// Whole returns the answer to a request that wants no stream.
func (a *Answer) Whole(reply chat.Message) json.RawMessage {
	whole := EmptyChunk(a.ID, a.Model, a.Created)
	whole["object"] = "chat.completion"
	whole["choices"] = []wire.Object{{"index": 0, "message": NewMessage(reply), "finish_reason": a.reason(reply)}}
	whole["usage"] = usage(reply.Usage)
	return wire.Encode(whole)
}

func (a *Answer) chunk(delta wire.Object, reason any) json.RawMessage {
	if !a.begun {
		a.begun = true
		delta["role"] = chat.Assistant
	}
	chunk := EmptyChunk(a.ID, a.Model, a.Created)
	chunk["choices"] = []wire.Object{{"index": 0, "delta": delta, "finish_reason": reason}}
	return wire.Encode(chunk)
}

func (a *Answer) reason(reply chat.Message) string {
	switch {
	case reply.Ending == chat.Refused:
		return "content_filter"
	case reply.Ending == chat.Cut:
		return "length"
	case len(reply.Calls) > 0:
		return "tool_calls"
	}
	return "stop"
}

func usage(of *chat.Usage) wire.Object {
	var u chat.Usage
	u.Add(of)
	return wire.Object{
		"prompt_tokens":         u.Prompt,
		"completion_tokens":     u.Reply,
		"total_tokens":          u.Prompt + u.Reply,
		"prompt_tokens_details": wire.Object{"cached_tokens": u.Cached, "cache_write_tokens": u.Stored},
	}
}
