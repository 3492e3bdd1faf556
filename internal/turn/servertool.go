package turn

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// ServerTool is a tool whose calls Précis answers itself, in the chat and in the proxy alike. Its calls and results are
// stored in the log. They need no approval, and a proxy's client never sees them, so it must have no side effects.
type ServerTool struct {
	Name   string
	Schema string // in OpenAI's format
	// Enabled reports whether the model is offered the tool under a conversation's settings.
	Enabled func(window.Policy) bool
	// Run returns the result of a call. The model reads its error as the result of a failed call.
	Run func(ctx context.Context, b *Builder, job Job, arguments string) (string, error)
}

// ServerTools is a set of server tools, in the order in which they follow the other tools in a prompt.
type ServerTools []ServerTool

// AllServerTools returns every server tool. A new one is added here.
func AllServerTools() ServerTools { return ServerTools{recallTool()} }

// Has reports whether one of the tools has this name.
func (tools ServerTools) Has(name string) bool { return tools.index(name) >= 0 }

func (tools ServerTools) index(name string) int {
	return slices.IndexFunc(tools, func(tool ServerTool) bool { return tool.Name == name })
}

// Except returns the tools whose names are not taken. A client's own tool wins over a server tool of the same name.
func (tools ServerTools) Except(taken func(name string) bool) ServerTools {
	return slices.DeleteFunc(slices.Clone(tools), func(tool ServerTool) bool { return taken(tool.Name) })
}

// Split separates the calls to these tools from the others, keeping their order.
func (tools ServerTools) Split(calls []chat.Call) (served, others []chat.Call) {
	for _, call := range calls {
		if tools.Has(call.Name) {
			served = append(served, call)
		} else {
			others = append(others, call)
		}
	}
	return served, others
}

// Run answers a call to one of the tools.
func (tools ServerTools) Run(ctx context.Context, b *Builder, job Job, call chat.Call) (string, error) {
	i := tools.index(call.Name)
	if i < 0 {
		return "", fmt.Errorf("there is no tool named %q", call.Name)
	}
	return tools[i].Run(ctx, b, job, call.Arguments)
}

// enabled returns the tools that the model is offered under policy.
func (tools ServerTools) enabled(policy window.Policy) ServerTools {
	return slices.DeleteFunc(slices.Clone(tools), func(tool ServerTool) bool { return !tool.Enabled(policy) })
}

// appendTo returns a JSON array of tool schemas, which may be nil, with these tools' schemas at its end.
func (tools ServerTools) appendTo(schemas json.RawMessage) json.RawMessage {
	if !gjson.ParseBytes(schemas).IsArray() {
		schemas = json.RawMessage("[]")
	}
	for _, tool := range tools {
		schemas, _ = sjson.SetRawBytes(schemas, "-1", []byte(tool.Schema)) // appending to an array cannot fail
	}
	return schemas
}
