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

// Unwrapped returns calls with each that goes through the Caller as a call of the tool that it names.
func (d *Deferral) Unwrapped(calls []chat.Call) []chat.Call {
	if d == nil {
		return calls
	}
	calls = slices.Clone(calls)
	for i := range calls {
		if calls[i].Name == d.Caller {
			unwrap(&calls[i])
		}
	}
	return calls
}

// unwrap leaves a call that names no tool as it is.
func unwrap(call *chat.Call) {
	var members map[string]json.RawMessage
	var name string
	if json.Unmarshal([]byte(call.Arguments), &members) != nil || json.Unmarshal(members[CalledName], &name) != nil {
		return
	}
	if name == "" {
		return
	}
	call.Name = name
	arguments, given := members[CalledArguments]
	if !given || string(arguments) == "null" { // they may stand beside the name
		delete(members, CalledName)
		delete(members, CalledArguments)
		arguments, _ = json.Marshal(members) // they came from JSON
	}
	call.Arguments = string(arguments)
	_ = json.Unmarshal(arguments, &call.Arguments) // some models write the object as a string; an object stays
}

func isObject(text string) bool {
	return strings.HasPrefix(strings.TrimSpace(text), "{") && json.Valid([]byte(text))
}
