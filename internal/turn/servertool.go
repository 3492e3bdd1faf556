package turn

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/compact/catalogue"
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

func (tools ServerTools) names() (names []string) {
	for _, tool := range tools {
		names = append(names, tool.Name)
	}
	return names
}

// Served is the result of a call that Précis has answered itself.
type Served struct {
	Text string
	Err  error // the model reads it as the result of a failed call
}

// Serve answers a call that the model has made in a view, if that is for Précis to do: one to a server tool, or one
// that must not reach a deferred tool. It returns nil for a call that is for the chat's tools or the proxy's client.
func (b *Builder) Serve(ctx context.Context, job Job, view *window.View, call chat.Call) *Served {
	var result Served
	switch i := job.ServerTools.index(call.Name); {
	case i >= 0:
		result.Text, result.Err = job.ServerTools[i].Run(ctx, b, job, call.Arguments)
		return &result
	case view.Deferral != nil:
		c := b.catalogue(job, view.Policy)
		result.Text, result.Err = c.Answer(view, call, b.meaning(ctx, c))
	case view.HasDeferred():
		result.Err = catalogue.Outdated(call, job.Setup.Tools)
	}
	if result.Text == "" && result.Err == nil {
		return nil
	}
	return &result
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
