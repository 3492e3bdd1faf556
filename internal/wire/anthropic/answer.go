package anthropic

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Answer gathers the service's events into a message. Its zero value is ready.
type Answer struct {
	members map[string]json.RawMessage // of the message, but for its content and usage
	usage   map[string]json.RawMessage
	blocks  []*partialBlock
	open    map[int64]*partialBlock // by the index in the events
	ended   bool
	size    int // bytes of its words and calls
}

// partialBlock is a block that is still arriving.
type partialBlock struct {
	start     string
	texts     map[string]*strings.Builder // by the member that they add to
	citations []json.RawMessage
	stopped   bool
}

// partialInput is the member of a delta that has a piece of a call's arguments.
const partialInput = "partial_json"

// Add takes one event, and returns the words in it.
func (a *Answer) Add(event gjson.Result) (reasoning, text string) {
	switch kindOf(event) {
	case "message_start":
		a.open = map[int64]*partialBlock{}
		a.members = map[string]json.RawMessage{}
		a.usage = map[string]json.RawMessage{}
		merge(a.members, event.Get("message"))
		merge(a.usage, event.Get("message.usage"))
	case "content_block_start":
		if a.Begun() {
			block := &partialBlock{start: strings.Clone(event.Get("content_block").Raw), texts: map[string]*strings.Builder{}}
			a.blocks = append(a.blocks, block)
			a.open[event.Get("index").Int()] = block
		}
	case "content_block_delta":
		delta := event.Get("delta")
		if block := a.open[event.Get("index").Int()]; block != nil {
			block.add(delta)
		}
		reasoning, text = delta.Get("thinking").Str, delta.Get("text").Str
		a.size += len(reasoning) + len(text) + len(delta.Get(partialInput).Str)
		return reasoning, text
	case "content_block_stop":
		if block := a.open[event.Get("index").Int()]; block != nil {
			block.stopped = true
		}
	case "message_delta":
		if a.Begun() {
			merge(a.members, event.Get("delta"))
			merge(a.usage, event.Get("usage"))
			a.ended = true
		}
	}
	return "", ""
}

// merge copies an object's members. A null does not undo what an earlier event told.
func merge(into map[string]json.RawMessage, object gjson.Result) {
	for name, value := range object.Map() {
		if value.Type != gjson.Null || into[name] == nil {
			into[name] = json.RawMessage(value.Raw)
		}
	}
}

func (g *partialBlock) add(delta gjson.Result) {
	for name, value := range delta.Map() {
		switch {
		case name == "citation":
			g.citations = append(g.citations, json.RawMessage(value.Raw))
		case name != "type" && value.Type == gjson.String:
			if g.texts[name] == nil {
				g.texts[name] = new(strings.Builder)
			}
			g.texts[name].WriteString(value.Str)
		}
	}
}

func (g *partialBlock) whole() json.RawMessage {
	block := g.start
	for name, text := range g.texts {
		if name != partialInput {
			block, _ = sjson.Set(block, gjson.Escape(name), gjson.Get(block, gjson.Escape(name)).Str+text.String())
		} else if json.Valid([]byte(text.String())) { // a reply may be cut inside a call
			block, _ = sjson.SetRaw(block, "input", text.String())
		}
	}
	if g.citations != nil {
		block, _ = sjson.Set(block, "citations", g.citations)
	}
	return json.RawMessage(block)
}

// Begun reports whether the service has taken the request on, and so may bill it.
func (a *Answer) Begun() bool { return a.members != nil }

// Ended reports whether the message is whole.
func (a *Answer) Ended() bool { return a.ended }

// Size returns the bytes of its words and calls so far.
func (a *Answer) Size() int { return a.size }

// CutOff returns the events with which the service would end the message here, at a limit on its tokens.
func (a *Answer) CutOff() (events [][]byte) {
	for index, block := range a.open {
		if !block.stopped {
			events = append(events, wire.Encode(wire.Object{"type": "content_block_stop", "index": index}))
		}
	}
	ending := wire.Object{"stop_reason": "max_tokens", "stop_sequence": nil}
	return append(events, wire.Encode(wire.Object{"type": "message_delta", "delta": ending, "usage": a.usage}))
}

// Body returns the message so far, as the service would have given it whole.
func (a *Answer) Body() json.RawMessage {
	content := []json.RawMessage{}
	for _, block := range a.blocks {
		content = append(content, block.whole())
	}
	body := wire.Object{"role": chat.Assistant}
	for name, value := range a.members {
		body[name] = value
	}
	body["content"] = content
	body["usage"] = a.usage
	return wire.EncodePlain(body) // a call's arguments are taken from it as they are
}

// Message returns the reply so far.
func (a *Answer) Message() chat.Message {
	reply := chat.Message{Role: chat.Assistant}
	if !a.Begun() {
		return reply
	}
	body := gjson.ParseBytes(a.Body())
	if read, _ := ReadWhole(body); len(read) > 0 { // a block of an unknown type is kept all the same
		reply = read[len(read)-1]
		reply.Members = nil // those of an answer, such as its id, have no place in a request
	}
	reply.Usage = readUsage(body.Get("usage"))
	switch body.Get("stop_reason").Str {
	case "max_tokens", "model_context_window_exceeded":
		reply.Ending = chat.Cut
	case "refusal":
		reply.Ending = chat.Refused
	}
	return reply
}

// ID returns the service's name for the message.
func (a *Answer) ID() string { return gjson.ParseBytes(a.members["id"]).Str }

func readUsage(usage gjson.Result) *chat.Usage {
	count := func(path string) int { return int(usage.Get(path).Int()) }
	u := &chat.Usage{
		Cached:     count("cache_read_input_tokens"),
		Stored:     count("cache_creation_input_tokens"),
		StoredLong: count("cache_creation.ephemeral_1h_input_tokens"),
		Reply:      count("output_tokens"),
	}
	u.Prompt = count("input_tokens") + u.Cached + u.Stored
	return u
}
