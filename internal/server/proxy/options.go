package proxy

import (
	"encoding/json"

	"github.com/tidwall/gjson"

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
		r.origins[as] = name
		for argument, value := range member.Map() {
			r.tellTemplate(argument, value.Value())
		}
	default:
		r.derive(as, name, json.RawMessage(member.Raw))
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

// derive sets an option that stands for a member of the client's by another name.
func (r *request) derive(option, member string, value any) {
	r.options[option] = value
	r.origins[option] = member
}

// setEffort says how hard the model should think, if the client did in that member.
func (r *request) setEffort(member, asked string) {
	if asked != "" {
		r.derive("reasoning_effort", member, openai.Effort(asked))
		r.tellEffort(asked)
	}
}

// tellEffort tells the template too, since older builds of llama-server heed only that.
func (r *request) tellEffort(asked string) {
	r.origins[templateArguments] = ""
	if effort := openai.Effort(asked); effort == "none" {
		r.tellTemplate("enable_thinking", false)
	} else {
		r.tellTemplate("reasoning_effort", effort)
	}
}

// setFormat says what form the reply must have, if the client did in that member.
func (r *request) setFormat(member string, format wire.Object) {
	if format != nil {
		r.derive("response_format", member, format)
		r.origins["response_format.description"] = member + ".description"
	}
}

// requireTool has the model call one tool. The engine cannot be told which, except by being offered no other.
func (r *request) requireTool(name string) {
	r.narrowed = true
	tool := openai.FindTool(r.setup.Tools, name)
	if tool == nil {
		r.ignored = append(r.ignored, "tool_choice")
		return
	}
	r.options["tool_choice"] = "required"
	r.setup.Tools = openai.ToolList([]string{string(tool)})
}
