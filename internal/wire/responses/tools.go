package responses

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/wire"
	"precis/internal/wire/openai"
)

const (
	toolSearch  = "tool_search"
	customInput = openai.CustomInput

	noParameters     = `{"type":"object","properties":{}}`
	customParameters = `{"type":"object","properties":{"input":{"type":"string"}},"required":["input"]}`
)

// Tools are a request's tools. The engine knows only functions, in one list, so each becomes one of those.
type Tools struct {
	// LeftOut has the types of those that OpenAI's own servers would run, or whose calls the engine cannot write, and the
	// members of the others that it has no place for.
	LeftOut []string

	names  []string // as the model has them, in order
	byName map[string]tool
}

type tool struct {
	kind, namespace, name string // as the client has them
	function              string // as the engine gets it
}

// ReadTools reads a list of tools. Of two with one name, the later counts.
func ReadTools(list []gjson.Result) Tools {
	t := Tools{byName: map[string]tool{}}
	for _, one := range list {
		if one.Get("type").Str != "namespace" {
			t.add("", one)
			continue
		}
		t.LeftOut = append(t.LeftOut, wire.Unread("namespace", one, "type", "name", "tools")...)
		for _, inner := range one.Get("tools").Array() {
			t.add(one.Get("name").Str, inner)
		}
	}
	return t
}

func (t *Tools) add(namespace string, one gjson.Result) {
	kind := one.Get("type").Str
	if inner := one.Get("function"); inner.IsObject() { // as Chat Completions has it
		one = inner
	}
	name := one.Get("name").Str
	description := one.Get("description").Str
	parameters := noParameters
	if schema := one.Get("parameters"); schema.IsObject() {
		parameters = schema.Raw
	}
	switch {
	case kind == "function":
	case kind == "custom":
		description += customAdvice(one.Get("format"))
		parameters = customParameters
	case kind == toolSearch && one.Get("execution").Str == "client":
		name = toolSearch
	default:
		t.LeftOut = append(t.LeftOut, cmp.Or(kind, "tool"))
		return
	}
	read := []string{"type", "name", "description", "parameters", "format", "execution", "strict", "defer_loading"}
	t.LeftOut = append(t.LeftOut, wire.Unread("tools", one, read...)...)
	flat := flatName(namespace, name)
	if _, listed := t.byName[flat]; !listed {
		t.names = append(t.names, flat)
	}
	function := openai.Tool(wire.Plain(flat), wire.Plain(description), parameters)
	if one.Get("strict").Bool() {
		function, _ = sjson.Set(function, "function.strict", true) // the path is valid
	}
	if one.Get("defer_loading").Bool() {
		function = openai.Deferred(function)
	}
	t.byName[flat] = tool{kind: kind, namespace: namespace, name: name, function: function}
}

// customAdvice tells the model how to call a custom tool, whose own description may well say not to use JSON.
func customAdvice(format gjson.Result) string {
	advice := "\nHere, call it as a function, with that text as its argument " + customInput + "."
	if grammar := format.Get("definition").Str; grammar != "" {
		advice += " The text must follow this " + format.Get("syntax").Str + " grammar:\n" + grammar
	}
	return advice
}

// flatName returns the name by which the model knows a tool.
func flatName(namespace, name string) string {
	if namespace == "" || namespace == "functions" { // which is the namespace of those that have none
		return name
	}
	return strings.TrimRight(namespace, "_") + "__" + name
}

// Len returns how many tools the model is offered.
func (t Tools) Len() int { return len(t.names) }

// Has reports whether the model knows one of the tools by that name.
func (t Tools) Has(name string) bool {
	_, has := t.byName[name]
	return has
}

// Choose returns the tools that a tool_choice leaves, in the engine's shape, and the engine's tool_choice, if any.
// The engine cannot be told which tool to call, except by being offered no other.
func (t Tools) Choose(choice gjson.Result) (functions json.RawMessage, mode string, err error) {
	if !choice.IsObject() {
		return t.functions(t.names), choice.Str, nil
	}
	chosen := []gjson.Result{choice}
	mode = "required"
	if choice.Get("type").Str == "allowed_tools" {
		chosen = choice.Get("tools").Array()
		mode = choice.Get("mode").Str
	}
	var names []string
	for _, one := range chosen {
		name := cmp.Or(calledName(one), one.Get("type").Str)
		if !t.Has(name) {
			return nil, "", Refuse("tool_choice", "", "tool_choice names %s, which is none of the function or custom "+
				"tools of this request. Choose one of those.", wire.Quote(name))
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return t.functions(names), mode, nil
}

func (t Tools) functions(names []string) json.RawMessage {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = t.byName[name].function
	}
	return openai.ToolList(list)
}
