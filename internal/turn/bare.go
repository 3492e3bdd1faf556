package turn

// A small model sometimes leaves out the tags around a call, and the engine then takes it for the answer. That happens
// more often once the calls that it would have copied are folded away, so there such a reply is read as the call.

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

const (
	// maxBareCall is the most bytes in one. A longer reply is passed on as it is.
	maxBareCall = 64 << 10
	// callIDLength is what the strictest template wants.
	callIDLength = 9
)

// bareCall holds back the events of a reply for as long as its text may be a call without its tags.
type bareCall struct {
	tools []string                 // that may be called so; none once the reply is known to be something else
	pass  func(event []byte) error // nil if nobody wants the events
	text  strings.Builder
	named bool // the text has named one of the tools
	held  [][]byte
}

// bareTools returns the tools whose calls are recognised without their tags. A paid model, or one that has the
// whole conversation, gets no help with a client's own tools: its JSON is more likely to be meant as text.
func (job Job) bareTools(p Prompt) (names []string) {
	if p.View.Model.Template.Structured || !modelChooses(p.Request.Options) {
		return nil
	}
	needsHelp := !p.View.Whole() && !p.View.Model.Paid
	for _, name := range gjson.GetBytes(p.Request.Tools, "#.function.name").Array() {
		if needsHelp || job.ServerTools().Has(name.Str) {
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
		!slices.ContainsFunc([]string{"response_format", "json_schema", "grammar", "n"}, isSet)
}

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
	if b.text.Len() <= maxBareCall && b.mayBeOne() {
		return nil
	}
	return b.release()
}

// mayBeOne reports whether the text so far starts as a call to one of the tools does.
func (b *bareCall) mayBeOne() bool {
	if b.named {
		return true
	}
	start := strings.Join(strings.Fields(b.text.String()), "")
	return slices.ContainsFunc(b.tools, func(name string) bool {
		opening := `{"name":"` + name + `"`
		b.named = strings.HasPrefix(start, opening)
		return b.named || strings.HasPrefix(opening, start)
	})
}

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

// end returns the reply, with a proper call in place of a bare one, and passes on what was held back.
func (b *bareCall) end(reply chat.Message) (chat.Message, error) {
	if call, isBare := b.callIn(reply); isBare {
		reply.Text, reply.Calls = "", []chat.Call{call}
		b.held = openai.AsCall(b.held, call)
	}
	return reply, b.release()
}

// callIn reports whether a reply is nothing but the name of one of the tools, with an object of arguments.
func (b *bareCall) callIn(reply chat.Message) (chat.Call, bool) {
	var members map[string]json.RawMessage
	if reply.Calls != nil || reply.Ending != "" || json.Unmarshal([]byte(reply.Text), &members) != nil {
		return chat.Call{}, false
	}
	name, arguments := gjson.ParseBytes(members["name"]).Str, gjson.ParseBytes(members["arguments"])
	isCall := len(members) == 2 && slices.Contains(b.tools, name) && arguments.IsObject()
	return chat.Call{ID: rand.Text()[:callIDLength], Name: name, Arguments: arguments.Raw}, isCall
}
