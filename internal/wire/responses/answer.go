package responses

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// The events that Answer and Relay both go by.
const (
	responseCreated = "response.created"
	itemAdded       = "response.output_item.added"
	itemDone        = "response.output_item.done"
)

// Answer gathers the events of a service into a message. Its zero value is ready.
type Answer struct {
	id              string
	items           []string        // that are done
	text, reasoning strings.Builder // as they were streamed
	openText        int             // where in text the item starts that is not done yet
	open            gjson.Result    // the event that added that item
	arguments       int             // bytes of calls that were streamed
	ending          gjson.Result    // the response as the last event has it
}

// isLast reports whether an event ends a response that has not failed.
func isLast(event gjson.Result) bool {
	kind := event.Get("type").Str
	return kind == "response.completed" || kind == "response.incomplete"
}

// Events returns those to add for one that the service has sent. That is mostly the same one, but a response that was
// not streamed becomes the events of a stream.
func (a *Answer) Events(sent gjson.Result) (events []gjson.Result) {
	add := func(event wire.Object) { events = append(events, gjson.ParseBytes(wire.EncodePlain(event))) }
	if sent.Get("output").IsArray() && !sent.Get("type").Exists() {
		whole := json.RawMessage(sent.Raw)
		add(wire.Object{"type": responseCreated, "response": whole})
		last := wire.Object{"type": "response." + cmp.Or(sent.Get("status").Str, completed), "response": whole}
		sent = gjson.ParseBytes(wire.EncodePlain(last))
	}
	if isLast(sent) {
		output := sent.Get("response.output").Array()
		for i := len(a.items); i < len(output); i++ {
			add(wire.Object{"type": itemAdded, "output_index": i, "item": json.RawMessage(output[i].Raw)})
			add(wire.Object{"type": itemDone, "output_index": i, "item": json.RawMessage(output[i].Raw)})
		}
	}
	return append(events, sent)
}

// FailureIn returns the error that an event reports, as the body of a response would have it, or nil.
func FailureIn(event gjson.Result) []byte {
	switch event.Get("type").Str {
	case "error":
		return []byte(event.Raw)
	case "response.failed":
		return []byte(`{"error":` + cmp.Or(event.Get("response.error").Raw, "null") + "}")
	}
	return nil
}

// Add takes one event, and returns the words in it.
func (a *Answer) Add(event gjson.Result) (reasoning, text string) {
	a.id = cmp.Or(a.id, strings.Clone(event.Get("response.id").Str))
	switch event.Get("type").Str {
	case "response.output_text.delta", "response.refusal.delta":
		text = event.Get("delta").Str
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		reasoning = event.Get("delta").Str
	case "response.reasoning_summary_part.added":
		if a.reasoning.Len() > 0 {
			reasoning = "\n"
		}
	case "response.function_call_arguments.delta", "response.custom_tool_call_input.delta":
		a.arguments += len(event.Get("delta").Str)
	case itemAdded:
		a.open = gjson.Parse(strings.Clone(event.Raw))
	case itemDone:
		a.open = gjson.Result{}
		item := event.Get("item")
		a.items = append(a.items, strings.Clone(item.Raw))
		if wasStreamed := a.text.Len() > a.openText; kindOf(item) == "message" && !wasStreamed {
			text = readItems(item.Raw).Text
		}
		a.openText = a.text.Len() + len(text)
	}
	if isLast(event) {
		a.ending = gjson.Parse(strings.Clone(event.Get("response").Raw))
	}
	a.text.WriteString(text)
	a.reasoning.WriteString(reasoning)
	return reasoning, text
}

// readItems returns the message that some items make. One of an unknown type is a note in it.
func readItems(items ...string) chat.Message {
	read, _ := ReadGroup(gjson.Parse("[" + strings.Join(items, ",") + "]"))
	if len(read) == 0 {
		return chat.Message{}
	}
	return read[0]
}

// Ended reports whether the response is whole.
func (a *Answer) Ended() bool { return a.ending.Exists() }

// Size returns the bytes of its words and calls so far.
func (a *Answer) Size() int { return a.text.Len() + a.reasoning.Len() + a.arguments }

// CutOff returns the events with which the service would end the response here, at a limit on its tokens.
func (a *Answer) CutOff() (events [][]byte) {
	item := membersOf(a.open.Get("item"))
	if text := a.text.String()[a.openText:]; text != "" {
		item["type"], item["role"] = message.kind, chat.Assistant
		item["content"] = []wire.Object{message.content(text)}
	} else if kindOf(a.open.Get("item")) == reasoning.kind {
		item["summary"] = []wire.Object{{"type": "summary_text", "text": a.reasoning.String()}}
	}
	if len(item) > 0 {
		item["status"] = incomplete
		events = append(events, wire.Encode(wire.Object{"type": itemDone, "output_index": len(a.items), "item": item}))
	}
	details := wire.Object{"reason": reasons[chat.Cut]}
	response := wire.Object{"id": a.id, "object": "response", "status": incomplete, "incomplete_details": details}
	return append(events, wire.Encode(wire.Object{"type": "response." + incomplete, "response": response}))
}

// ID returns the service's name for the response.
func (a *Answer) ID() string { return a.id }

// Message returns the reply so far.
func (a *Answer) Message() chat.Message {
	reply := readItems(a.items...)
	reply.Role, reply.CallID = chat.Assistant, "" // the last item may be the result of a tool that the service ran
	if !a.Ended() {
		reply.Text += a.text.String()[a.openText:]
		reply.Reasoning = a.reasoning.String()
		return reply
	}
	if a.items != nil {
		reply.Items = json.RawMessage("[" + strings.Join(a.items, ",") + "]")
	}
	reply.Usage = readUsage(a.ending.Get("usage"))
	switch reason := a.ending.Get("incomplete_details.reason").Str; {
	case reason == reasons[chat.Refused], gjson.GetBytes(reply.Items, `#.content.#.refusal|@flatten|0`).Exists():
		reply.Ending = chat.Refused
	case a.ending.Get("status").Str == incomplete:
		reply.Ending = chat.Cut
	}
	return reply
}

func readUsage(usage gjson.Result) *chat.Usage {
	if !usage.IsObject() {
		return nil
	}
	count := func(path string) int { return int(usage.Get(path).Int()) }
	return &chat.Usage{
		Prompt: count("input_tokens"),
		Cached: count("input_tokens_details.cached_tokens"),
		Stored: count("input_tokens_details.cache_write_tokens"),
		Reply:  count("output_tokens"),
	}
}
