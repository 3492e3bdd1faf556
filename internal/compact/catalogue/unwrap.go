package catalogue

import (
	"slices"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Unwrapped returns calls with each that goes through a deferral's Caller as a call of the tool that it names.
// The deferral may be nil.
func Unwrapped(d *window.Deferral, calls []chat.Call) []chat.Call {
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

// unwrap leaves a call that names no tool as it is. One that was cut off keeps the arguments that it has so far.
func unwrap(call *chat.Call) {
	name := gjson.Get(call.Arguments, window.CalledName).Str
	if name == "" {
		return
	}
	call.Name = name
	switch arguments := gjson.Get(call.Arguments, window.CalledArguments); {
	case arguments.Type == gjson.String: // some models write the object as a string
		call.Arguments = arguments.Str
	case arguments.Type != gjson.Null:
		call.Arguments = arguments.Raw
	case gjson.Valid(call.Arguments): // they stand beside the name, if there are any
		call.Arguments, _ = sjson.Delete(call.Arguments, window.CalledName) // the paths are valid
		call.Arguments, _ = sjson.Delete(call.Arguments, window.CalledArguments)
	default:
		call.Arguments = "{"
	}
}
