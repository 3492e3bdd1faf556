package openai

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

// longNames has the names of tools that were too long for the service, by the ones that it got.
type longNames map[string]string

// shortenNames gives every tool and call of r a name that OpenAI's APIs take. Other APIs allow longer ones, and one
// such name would fail every request. A client of the service's own API keeps to the limit itself.
func shortenNames(r *backend.Request) longNames {
	if r.Passthrough.Original != nil {
		return nil
	}
	names := longNames{}
	for i, tool := range gjson.ParseBytes(r.Tools).Array() {
		name := tool.Get("function.name").Str
		if short := chat.ToolName(name); short != name {
			names[short] = name
			r.Tools, _ = sjson.SetBytes(slices.Clone(r.Tools), fmt.Sprint(i, ".function.name"), short) // the path is valid
		}
	}
	r.Messages = slices.Clone(r.Messages)
	for i := range r.Messages {
		r.Messages[i] = renamed(r.Messages[i], chat.ToolName)
	}
	return names
}

// restore returns a reply with its calls under the tools' own names.
func (names longNames) restore(reply chat.Message) chat.Message {
	return renamed(reply, func(name string) string { return cmp.Or(names[name], name) })
}

func renamed(m chat.Message, rename func(string) string) chat.Message {
	m.Calls = slices.Clone(m.Calls)
	for i := range m.Calls {
		m.Calls[i].Name = rename(m.Calls[i].Name)
	}
	return m
}
