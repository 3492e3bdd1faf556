package proxy

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// take returns a member of the body, and keeps it from being passed on.
func (r *request) take(name string) gjson.Result {
	member := r.members[name]
	delete(r.members, name)
	return member
}

// passRest hands on every member that has not been taken.
func (r *request) passRest() {
	for name := range r.members {
		r.pass(name, name)
	}
}

// pass hands a member on to the engine as it is, under the name that the engine has for it.
func (r *request) pass(name, as string) {
	switch member := r.take(name); {
	case member.Type == gjson.Null:
	case name == templateArguments && member.IsObject():
		for argument, value := range member.Map() {
			r.tellTemplate(argument, value.Value())
		}
	default:
		r.options[as] = json.RawMessage(member.Raw)
	}
}

const templateArguments = "chat_template_kwargs"

// tellTemplate sets an argument of the chat template. They are kept as a map, since a summary request adds to them.
func (r *request) tellTemplate(argument string, value any) {
	arguments, _ := r.options[templateArguments].(wire.Object)
	if arguments == nil {
		arguments = wire.Object{}
		r.options[templateArguments] = arguments
	}
	arguments[argument] = value
}

// setEffort says how hard the model should think, if the client did.
func (r *request) setEffort(asked string) {
	switch effort := openai.Effort(asked); {
	case asked == "":
	case effort == "none":
		r.tellTemplate("enable_thinking", false)
	default:
		r.options["reasoning_effort"] = effort
		r.tellTemplate("reasoning_effort", effort) // older builds of llama-server heed only this
	}
}

// setFormat says what form the reply must have, if any.
func (r *request) setFormat(format wire.Object) {
	if format != nil {
		r.options["response_format"] = format
	}
}

// ignore takes members that cannot be followed, and notes those that the client sent.
func (r *request) ignore(names ...string) {
	for _, name := range names {
		if r.take(name).Type != gjson.Null {
			r.ignored = append(r.ignored, name)
		}
	}
}

// requireTool has the model call one tool. The engine cannot be told which, except by being offered no other.
func (r *request) requireTool(name string) {
	r.options["tool_choice"] = "required"
	tool := openai.FindTool(r.setup.Tools, name)
	if tool == nil {
		r.ignored = append(r.ignored, "tool_choice")
		return
	}
	r.setup.Tools = openai.ToolList([]string{string(tool)})
}

// ignoredHeader tells the client what was left out of its request, if anything.
func (r *request) ignoredHeader() http.Header {
	const (
		mostNames   = 32
		longestName = 64
	)
	var names []string
	for _, name := range r.ignored {
		name = url.PathEscape(chat.Line(name, longestName))
		if len(names) < mostNames && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	return http.Header{"Precis-Ignored": {strings.Join(names, ", ")}}
}
