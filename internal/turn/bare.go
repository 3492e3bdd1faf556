package turn

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

const (
	// maxBareCall is the most bytes in a bare call. A longer reply is text.
	maxBareCall = 64 << 10
	// bareCallHead is how many bytes of a reply are enough to see whether it starts as a call.
	bareCallHead = 256
	// callIDLength is what the strictest chat template requires.
	callIDLength = 9
)

// bareCall turns a reply that is only a tool call's JSON, without the template's tags around it, into a proper call.
// Small models write these, especially once the earlier calls that they would imitate have been folded away, and the
// engine takes them for text. While a streamed reply may still turn out to be such a call, its events are buffered.
type bareCall struct {
	tools []string                 // that may be called this way; nil once the reply is known to be text
	pass  func(event []byte) error // forwards an event; nil if nobody wants them
	text  strings.Builder
	held  [][]byte // the buffered events
}

// bareTools returns the tools whose calls are recognised without their tags. A paid model, or one that has the
// whole conversation and all its tools declared, gets no help with a client's own: its JSON is more likely to be meant
// as text.
func (job Job) bareTools(p Prompt) (names []string) {
	if p.View.Model.Template.Structured || !modelChooses(p.Request.Options) {
		return nil
	}
	deferral := p.View.Deferral
	needsHelp := (!p.View.Whole() || deferral != nil) && !p.View.Model.Paid
	if needsHelp && deferral != nil {
		names = slices.Collect(maps.Keys(deferral.Schemas))
	}
	for _, name := range gjson.GetBytes(p.Request.Tools, "#.function.name").Array() {
		if needsHelp || job.ServerTools.Has(name.Str) {
			names = append(names, name.Str)
		}
	}
	return names
}

// modelChooses reports whether a request leaves it to the model to call a tool, and asks for no JSON of its own.
func modelChooses(options engine.Options) bool {
	isSet := func(name string) bool { return options[name] != nil }
	choice := string(wire.Encode(options["tool_choice"]))
	return (choice == "null" || choice == `"auto"`) &&
		!slices.ContainsFunc([]string{"response_format", "json_schema", "grammar"}, isSet) && OneReply(options)
}

// OneReply reports whether a request asks for a single reply, as it must if Précis is to answer any of its calls.
func OneReply(options engine.Options) bool { return options["n"] == nil || options.Get("n").Int() <= 1 }

// relay forwards one of the engine's events, or buffers it.
func (b *bareCall) relay(event []byte) error {
	if b.tools == nil {
		return b.pass(event)
	}
	_, text := openai.ReadDelta(event)
	b.text.WriteString(text)
	if b.text.Len() == 0 {
		return b.pass(event)
	}
	b.held = append(b.held, bytes.Clone(event))
	if b.mayBeCall(b.text.String()) {
		return nil
	}
	return b.release()
}

// mayBeCall reports whether text is, or may grow into, a call to one of the tools, with its two keys in either order.
func (b *bareCall) mayBeCall(text string) bool {
	start := strings.Join(strings.Fields(chat.Head(text, bareCallHead)), "")
	agrees := func(opening string) bool {
		return strings.HasPrefix(start, opening) || strings.HasPrefix(opening, start)
	}
	namesFirst := slices.ContainsFunc(b.tools, func(name string) bool { return agrees(`{"name":"` + name + `"`) })
	return len(text) <= maxBareCall && (namesFirst || agrees(`{"arguments":{`))
}

// release forwards the buffered events, and stops buffering.
func (b *bareCall) release() error {
	held := b.held
	b.held, b.tools = nil, nil
	for _, event := range held {
		if err := b.pass(event); err != nil {
			return err
		}
	}
	return nil
}

// end returns the reply, with a proper call in place of a bare one, and forwards the buffered events.
func (b *bareCall) end(reply chat.Message) (chat.Message, error) {
	if call, isBare := b.callIn(reply); isBare {
		reply.Text, reply.Calls = "", []chat.Call{call}
		b.held = openai.AsCall(b.held, call)
	}
	return reply, b.release()
}

// callIn reports whether a reply is nothing but the name of one of the tools, with an object of arguments.
func (b *bareCall) callIn(reply chat.Message) (chat.Call, bool) {
	if reply.Calls != nil || reply.Ending != "" || !b.mayBeCall(reply.Text) {
		return chat.Call{}, false
	}
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(reply.Text), &members) != nil {
		return chat.Call{}, false
	}
	name, arguments := gjson.ParseBytes(members["name"]).Str, gjson.ParseBytes(members["arguments"])
	isCall := len(members) == 2 && slices.Contains(b.tools, name) && arguments.IsObject()
	return chat.Call{ID: rand.Text()[:callIDLength], Name: name, Arguments: arguments.Raw}, isCall
}
