package responses

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// The statuses of a response and of its items.
const (
	inProgress = "in_progress"
	completed  = "completed"
	incomplete = "incomplete"
	failed     = "failed"
)

// prose is one of the two sorts of item that hold the model's words.
type prose struct {
	kind, prefix string
	part         string // the type of its one content part, which also names its events
}

var (
	reasoning = prose{kind: "reasoning", prefix: reasoningPrefix, part: "reasoning_text"}
	message   = prose{kind: "message", prefix: messagePrefix, part: "output_text"}
)

func (p prose) item(id, status string, parts ...wire.Object) wire.Object {
	item := wire.Object{"type": p.kind, "id": id, "status": status, "content": append([]wire.Object{}, parts...)}
	if p == message {
		item["role"] = chat.Assistant
	} else {
		item["summary"] = []any{}
	}
	return item
}

func (p prose) content(text string) wire.Object {
	part := wire.Object{"type": p.part, "text": text}
	if p == message {
		part["annotations"] = []any{}
	}
	return part
}

// callItem returns a call as its tool's sort of item. If that has a text which is streamed, it also returns the name of
// that member, and of its events.
func (t Tools) callItem(id, status string, call chat.Call) (item wire.Object, member, events string) {
	called := t.byName[call.Name]
	item = wire.Object{"id": id, "status": status, "call_id": call.ID}
	if called.kind == toolSearch {
		item["type"] = "tool_search_call"
		item["execution"] = "client"
		item["arguments"] = json.RawMessage(wire.Arguments(call))
		return item, "", ""
	}
	item["name"] = cmp.Or(called.name, call.Name)
	if called.namespace != "" {
		item["namespace"] = called.namespace
	}
	if called.kind != "custom" {
		item["type"] = "function_call"
		item["arguments"] = call.Arguments
		return item, "arguments", "function_call_arguments"
	}
	item["type"] = "custom_tool_call"
	item["input"] = call.Arguments // a model may have written the text bare
	if input := gjson.Get(wire.Arguments(call), customInput); input.Exists() {
		item["input"] = input.String()
	}
	return item, "input", "custom_tool_call_input"
}

// Item returns the item of reply that r names, and reports whether it has one. The first item of words has them all.
func (r Reference) Item(reply chat.Message) (string, bool) {
	if r.n > 0 {
		reply.Text = ""
		reply.Reasoning = ""
	}
	var item wire.Object
	switch {
	case r.prefix == message.prefix:
		item = message.item("", completed, message.content(reply.Text))
	case r.prefix == otherPrefix: // its note is among the words
		item = reasoning.item("", completed)
	case r.prefix == reasoning.prefix:
		item = reasoning.item("", completed, reasoning.content(reply.Reasoning))
	case r.prefix == callPrefix && r.n < len(reply.Calls):
		item, _, _ = Tools{}.callItem("", completed, reply.Calls[r.n])
	}
	return string(wire.Encode(item)), item != nil
}

func (c Compaction) item() wire.Object {
	return wire.Object{"type": "compaction", "id": c.id(), "encrypted_content": c.String()}
}

func usage(of *chat.Usage) wire.Object {
	var u chat.Usage
	u.Add(of)
	return wire.Object{
		"input_tokens":          u.Prompt,
		"input_tokens_details":  wire.Object{"cached_tokens": u.Cached, "cache_write_tokens": u.Stored},
		"output_tokens":         u.Reply,
		"output_tokens_details": wire.Object{"reasoning_tokens": 0}, // the engine does not count them apart
		"total_tokens":          u.Prompt + u.Reply,
	}
}
