package proxy

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// take returns a member of the body and removes it, so that passRest does not give it to the engine.
func (r *request) take(name string) gjson.Result {
	member := r.members[name]
	delete(r.members, name)
	return member
}

// passRest gives the engine every member that has not been taken.
func (r *request) passRest() {
	for name := range r.members {
		r.pass(name, name)
	}
}

// pass gives the engine a member unchanged, under the name that the engine has for it.
func (r *request) pass(name, as string) {
	switch member := r.take(name); {
	case member.Type == gjson.Null:
	case name == templateArguments && member.IsObject():
		r.origins[as] = name
		for argument, value := range member.Map() {
			r.setTemplateArgument(argument, value.Value())
		}
	default:
		r.translate(as, name, json.RawMessage(member.Raw))
	}
}

const templateArguments = "chat_template_kwargs"

// setTemplateArgument sets an argument of the chat template. They stay a map, since a summary request adds to them.
func (r *request) setTemplateArgument(argument string, value any) {
	arguments, _ := r.options[templateArguments].(wire.Object)
	if arguments == nil {
		arguments = wire.Object{}
		r.options[templateArguments] = arguments
	}
	arguments[argument] = value
}

// translate sets an option of the engine's, and notes which member of the client's it stands for.
func (r *request) translate(option, member string, value any) {
	r.options[option] = value
	r.origins[option] = member
}

// setEffort sets the reasoning effort that the client asked for in a member, if any.
func (r *request) setEffort(member, asked string) {
	if asked != "" {
		r.translate("reasoning_effort", member, openai.Effort(asked))
		r.setTemplateEffort(asked)
	}
}

// setTemplateEffort gives the effort to the chat template, since older builds of llama-server ignore the option.
func (r *request) setTemplateEffort(asked string) {
	r.origins[templateArguments] = ""
	if effort := openai.Effort(asked); effort == "none" {
		r.setTemplateArgument("enable_thinking", false)
	} else {
		r.setTemplateArgument("reasoning_effort", effort)
	}
}

// setFormat sets the response format that the client asked for in a member, if any.
func (r *request) setFormat(member string, format wire.Object) {
	if format != nil {
		r.translate("response_format", member, format)
		r.origins["response_format.description"] = member + ".description"
	}
}

// requireTool has the model call one tool. The engine cannot be told which, except by being offered no other.
func (r *request) requireTool(name string) {
	r.narrowed = true
	tool := openai.FindTool(r.setup.Tools, name)
	if tool == nil {
		r.ignored = append(r.ignored, "tool_choice")
		if r.api == chat.Completions { // whose own choice is never passed on
			r.unfollowed = append(r.unfollowed, "tool_choice")
		}
		return
	}
	r.options["tool_choice"] = "required"
	r.setup.Tools = openai.ToolList([]string{string(tool)})
}
