package proxy

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// The tools of a request to /v1/chat/completions, and its choice among them.

func readTools(r *request) error {
	for _, name := range []string{"functions", "function_call"} {
		if !wire.IsIdle(r.take(name)) {
			return badRequest("Précis does not serve %s, which OpenAI has replaced. Use tools and tool_choice.", name)
		}
	}
	switch tools := r.take("tools"); {
	case wire.IsIdle(tools):
	case !tools.IsArray():
		return badRequest("tools must be a list.")
	case tools.Get(`#(type=="custom")`).Exists():
		return badRequest("Précis serves tools of the type custom only on /v1/responses. Use that, or a function.")
	default:
		r.setup.Tools = json.RawMessage(tools.Raw)
	}
	return nil
}

// readCompletionsChoice follows a tool_choice that is an object, which llama-server would take for "auto".
func readCompletionsChoice(r *request) error {
	choice := r.members["tool_choice"]
	if choice.Type == gjson.Null || slices.Contains([]string{"none", "auto", "required"}, choice.Str) {
		return nil
	}
	r.take("tool_choice")
	switch {
	case choice.Get("type").Str == "allowed_tools" && choice.Get("allowed_tools.tools").IsArray():
		return allowOnly(r, choice.Get("allowed_tools"))
	case choice.Str == "any": // Mistral's name for it
		r.options["tool_choice"] = "required"
	case toolName(choice) != "":
		r.requireTool(toolName(choice))
	default:
		return badRequest("tool_choice must be none, auto, required, a function with its name, or allowed_tools with a list.")
	}
	return nil
}

func toolName(tool gjson.Result) string {
	return cmp.Or(tool.Get("function.name").Str, tool.Get("name").Str)
}

// allowOnly offers the model no tool but those allowed. They keep their order, so that the cache holds.
func allowOnly(r *request, allowed gjson.Result) error {
	mode := cmp.Or(allowed.Get("mode").Str, "auto")
	if mode != "auto" && mode != "required" {
		return badRequest("The mode of allowed_tools is %s. Use auto or required.", wire.Quote(mode))
	}
	wanted := map[string]bool{}
	for _, tool := range allowed.Get("tools").Array() {
		wanted[toolName(tool)] = true
	}
	var tools []string
	for _, tool := range gjson.ParseBytes(r.setup.Tools).Array() {
		if wanted[toolName(tool)] {
			tools = append(tools, tool.Raw)
			delete(wanted, toolName(tool))
		}
	}
	if len(wanted) > 0 {
		return badRequest("allowed_tools names %s, which is none of the tools of this request. Choose among those.",
			wire.Quote(slices.Min(slices.Collect(maps.Keys(wanted)))))
	}
	r.narrowed = true
	r.setup.Tools = openai.ToolList(tools)
	if tools == nil && mode == "required" {
		return badRequest("allowed_tools requires a call, and allows no tool. List at least one.")
	}
	if tools == nil {
		r.take("parallel_tool_calls") // a service refuses both without tools
	} else {
		r.options["tool_choice"] = mode
	}
	return nil
}
