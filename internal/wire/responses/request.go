package responses

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Native is what a client of this API sent. It goes to the service as it came, so that nothing is lost in translation,
// not even a field that is newer than Précis.
type Native struct {
	Members   map[string]json.RawMessage // all but its input, and those that Précis carries out itself
	Header    map[string][]string
	Tools     Tools
	Additions []string     // as in Input
	Opening   wire.Opening // of the JSON of Groups, with the text of the instructions too
	Groups    []string     // the JSON of those after it
}

// Request is a prompt for the service.
type Request struct {
	Messages []chat.Message
	Tools    json.RawMessage // in the shape of Chat Completions
	Native   *Native         // nil if the client speaks another API
	Members  wire.Object     // the model, the limit and the like
	Marks    []int           // the messages up to which the prompt is to be cached

	NoReasoning bool // the service has refused that in the messages
}

// Body returns the request as the service gets it.
func (r Request) Body() wire.Object {
	body := maps.Clone(r.Members)
	w := newWriter(r)
	for i, m := range r.Messages {
		if i == 0 && m.Role == chat.System && m.Logged == nil {
			r.addSystem(body, w, m.Text)
		} else {
			w.add(i)
		}
		if slices.Contains(r.Marks, i) {
			w.mark()
		}
	}
	body["input"] = w.items
	if tools := r.tools(w.items); tools != nil {
		body["tools"] = tools
	}
	return body
}

// addSystem keeps the client's own instructions and opening messages, if the text still starts with theirs.
func (r Request) addSystem(body wire.Object, w *writer, text string) {
	if r.Native == nil || !strings.HasPrefix(text, r.Native.Opening.Text) {
		delete(body, "instructions")
		w.write(chat.Message{Role: chat.System, Text: text})
		return
	}
	for _, group := range r.Native.Opening.Messages {
		w.copy(gjson.Parse(group))
	}
	if added := strings.TrimSpace(text[len(r.Native.Opening.Text):]); added != "" {
		w.write(chat.Message{Role: chat.System, Text: added})
	}
}

// tools returns the client's own, and then those of ours that are not among them.
func (r Request) tools(input []json.RawMessage) (tools []json.RawMessage) {
	var own Tools
	if r.Native != nil {
		own = r.Native.Tools
		tools = r.Native.declared(input)
	}
	for _, tool := range gjson.ParseBytes(r.Tools).Array() {
		if given := tool.Get("function"); given.IsObject() && !own.Has(given.Get("name").Str) {
			function := wire.Object{"type": "function", "strict": false} // which in this API is not the default
			maps.Copy(function, membersOf(given))
			tools = append(tools, wire.EncodePlain(function))
		}
	}
	return tools
}

// declared returns the client's list of tools. A search's result brings more, and once such an item has left the input,
// they join the list.
func (n *Native) declared(input []json.RawMessage) (tools []json.RawMessage) {
	list := gjson.ParseBytes(n.Members["tools"]).Array()
	for _, group := range n.Groups {
		found := gjson.Get(group, "0")
		isInInput := func(item json.RawMessage) bool { return string(item) == found.Raw }
		if kindOf(found) != "tool_search_output" || slices.ContainsFunc(input, isInInput) {
			continue
		}
		for _, tool := range found.Get("tools").Array() {
			list = withTool(list, tool)
		}
	}
	for _, tool := range list {
		tools = append(tools, json.RawMessage(tool.Raw))
	}
	return tools
}

// withTool returns a list with a tool that is not deferred, in place of any of its name. Two namespaces are merged.
func withTool(list []gjson.Result, tool gjson.Result) []gjson.Result {
	at := slices.IndexFunc(list, func(other gjson.Result) bool { return other.Get("name").Str == tool.Get("name").Str })
	if at < 0 {
		at = len(list)
		list = append(list, gjson.Result{})
	}
	members := membersOf(tool)
	delete(members, "defer_loading")
	if members["tools"] != nil {
		inner := list[at].Get("tools").Array()
		for _, one := range tool.Get("tools").Array() {
			inner = withTool(inner, one)
		}
		var all []json.RawMessage
		for _, one := range inner {
			all = append(all, json.RawMessage(one.Raw))
		}
		members["tools"] = all
	}
	list[at] = gjson.ParseBytes(wire.Encode(members))
	return list
}
