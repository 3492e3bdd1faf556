package anthropic

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// Version is the value of the header anthropic-version.
const Version = "2023-06-01"

// BillingLine is what Claude Code puts first in its system prompt, with a hash that may change at every step.
var BillingLine = regexp.MustCompile(`^x-anthropic-billing-header:.*\n?`)

// Native is what a client of this API sent besides its messages. It goes to the service as it came, so that nothing
// is lost in translation, not even a field that is newer than Précis.
type Native struct {
	System, Tools gjson.Result
	Members       map[string]json.RawMessage // all the others
	Header        map[string][]string        // those that name the client, and the features that it uses
	Loaded        []string                   // the deferred tools that its history has loaded
}

// Request is a prompt for the service.
type Request struct {
	Messages []chat.Message
	Tools    json.RawMessage // in OpenAI's shape
	Native   *Native         // nil if the client speaks another API
	Members  wire.Object     // the model, the limit and the like

	Marks []int           // the messages up to which the prompt is to be cached
	Mark  json.RawMessage // what each of them gets

	NoThoughts bool // the service has refused those in the messages
}

// Body returns the request as the service gets it.
func (r Request) Body() wire.Object {
	body := maps.Clone(r.Members)
	w := writer{noThoughts: r.NoThoughts, uses: map[string]int{}, awaited: map[string][]string{}}
	for i, m := range r.Messages {
		marked := slices.Contains(r.Marks, i)
		if i == 0 && m.Role == chat.System {
			r.addSystem(body, m.Text, marked)
			continue
		}
		var next chat.Role
		if i+1 < len(r.Messages) {
			next = r.Messages[i+1].Role
		}
		w.add(m, next)
		if marked {
			w.mark(r.Mark)
		}
	}
	body["messages"] = w.turns
	if tools := r.tools(w.loaded); tools != nil {
		body["tools"] = tools
	}
	return body
}

// addSystem keeps the client's own blocks as far as the text still has them, since a login is valid only with those.
func (r Request) addSystem(body wire.Object, text string, marked bool) {
	var system []json.RawMessage
	var sent []gjson.Result
	if r.Native != nil {
		sent = blocksOf(r.Native.System)
	}
	for _, block := range sent {
		words := block.Get("text").Str
		if words != "" && BillingLine.FindString(words) == words {
			system = append(system, json.RawMessage(unmarked(block))) // the service knows some requests by it alone
			continue
		}
		rest, opens := strings.CutPrefix(text, words)
		if !opens || words == "" {
			break
		}
		system = append(system, json.RawMessage(unmarked(block)))
		text = strings.TrimPrefix(rest, "\n")
	}
	system = append(system, parts(chat.Message{Text: text})...)
	if marked {
		markLast(system, r.Mark)
	}
	if system != nil {
		body["system"] = system
	}
}

// tools returns the client's own, and then those of ours that are not among them. A deferred tool is loaded by a
// reference in a message. Once that has left the prompt, the tool is no longer deferred.
func (r Request) tools(stillLoaded []string) (tools []json.RawMessage) {
	sent := map[string]bool{}
	if r.Native != nil {
		for _, tool := range r.Native.Tools.Array() {
			name, raw := tool.Get("name").Str, unmarked(tool)
			if slices.Contains(r.Native.Loaded, name) && !slices.Contains(stillLoaded, name) {
				raw, _ = sjson.Delete(raw, "defer_loading") // the path is valid
			}
			sent[name] = true
			tools = append(tools, json.RawMessage(raw))
		}
	}
	for _, tool := range gjson.ParseBytes(r.Tools).Array() {
		if function := tool.Get("function"); function.IsObject() && !sent[function.Get("name").Str] {
			tools = append(tools, writeTool(function))
		}
	}
	return tools
}

// OnlyDeclared returns a client's tools without the functions that a list in OpenAI's shape lacks.
func OnlyDeclared(tools gjson.Result, declared json.RawMessage) gjson.Result {
	var kept []string
	for _, tool := range tools.Array() {
		if !tool.Get("input_schema").IsObject() || openai.FindTool(declared, tool.Get("name").Str) != nil {
			kept = append(kept, tool.Raw)
		}
	}
	return gjson.ParseBytes(openai.ToolList(kept))
}

func writeTool(function gjson.Result) json.RawMessage {
	tool := wire.Object{"name": function.Get("name").Str, "input_schema": wire.Object{"type": "object"}}
	if schema := function.Get("parameters"); schema.Get("type").Exists() {
		tool["input_schema"] = json.RawMessage(schema.Raw)
	} else if schema.IsObject() { // the service demands the type
		typed, _ := sjson.Set(schema.Raw, "type", "object") // the path is valid
		tool["input_schema"] = json.RawMessage(typed)
	}
	if description := function.Get("description").Str; description != "" {
		tool["description"] = description
	}
	return wire.Encode(tool)
}

// Unwritten names what a Request leaves out of messages, and of tools in OpenAI's shape. A tool's strict is among that,
// since the service takes it for fewer tools and schemas than OpenAI's does.
func Unwritten(messages []chat.Message, tools json.RawMessage) (names []string) {
	isLeftOut := func(part json.RawMessage) bool { return !isTaken(gjson.ParseBytes(part)) }
	if slices.ContainsFunc(messages, func(m chat.Message) bool { return slices.ContainsFunc(m.Media, isLeftOut) }) {
		names = append(names, "media")
	}
	for _, tool := range gjson.ParseBytes(tools).Array() {
		function := tool.Get("function")
		if !function.IsObject() {
			names = append(names, cmp.Or(kindOf(tool), "tool"))
		}
		names = append(names, wire.Unread("tools", function, "name", "description", "parameters")...)
	}
	return names
}
