package window

import (
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
)

// The arguments of the Caller.
const (
	CalledName      = "name"
	CalledArguments = "arguments"
)

// wrapped returns calls as the model has to write them. The log has each under its own tool's name.
func (d *Deferral) wrapped(calls []chat.Call) []chat.Call {
	if d == nil {
		return calls
	}
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		if !d.Defers(call.Name) {
			continue
		}
		if !isObject(call.Arguments) {
			call.Arguments = "{}"
		}
		name, _ := json.Marshal(call.Name) // a string always encodes
		// With the spaces that models write, so that the cache holds their reply.
		call.Arguments = `{"` + CalledName + `": ` + string(name) + `, "` + CalledArguments + `": ` + call.Arguments + "}"
		call.Name = d.Caller
	}
	return calls
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}
