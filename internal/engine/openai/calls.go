package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
	api "precis/internal/wire/openai"
)

// maxCalls is the most tool calls in one reply. One that goes on to make more is cut off.
const maxCalls = 1024

// callDelta is a tool call, or in a stream a part of one.
type callDelta struct {
	Index int `json:"index"`
	api.Call
}

// partialCall is a tool call whose arguments are still arriving.
type partialCall struct {
	index     int // the service's, which other calls may have too
	id, name  string
	extra     string
	arguments []byte
}

// partialCalls are the calls of one reply, in the order in which they began.
type partialCalls []partialCall

// add merges a delta into its call, and returns that call's position.
func (calls *partialCalls) add(delta callDelta, streamed bool) int {
	position := len(*calls)
	if streamed {
		position = calls.positionOf(delta)
	}
	if position == maxCalls {
		return position
	}
	if position == len(*calls) {
		*calls = append(*calls, partialCall{index: delta.Index})
	}
	call := &(*calls)[position]
	call.id = cmp.Or(call.id, delta.ID)
	call.name = cmp.Or(delta.Function.Name, call.name)
	call.arguments = append(call.arguments, delta.Function.Arguments...)
	if bytes.HasPrefix(delta.Extra, []byte("{")) {
		call.extra = string(delta.Extra)
	}
	return position
}

// positionOf returns the position of the call that delta continues, or else that of a new one. The index alone does
// not tell: Gemini and others give every call 0, or none.
func (calls partialCalls) positionOf(delta callDelta) int {
	position := calls.last(func(call *partialCall) bool {
		return call.index == delta.Index && (delta.ID == "" || call.id == "" || call.id == delta.ID)
	})
	if position < 0 && delta.Function.Name == "" && delta.Function.Arguments != "" { // some send a new id each time
		position = calls.last(func(call *partialCall) bool { return call.index == delta.Index })
	}
	if position < 0 || calls[position].endsBefore(delta) {
		return len(calls)
	}
	return position
}

// last returns the position of the last call that matches, or -1.
func (calls partialCalls) last(matches func(*partialCall) bool) int {
	for position := range slices.Backward(calls) {
		if matches(&calls[position]) {
			return position
		}
	}
	return -1
}

// endsBefore reports whether delta starts another call, although no id says so.
func (call partialCall) endsBefore(delta callDelta) bool {
	name := delta.Function.Name
	startsAnew := name != call.name || strings.HasPrefix(delta.Function.Arguments, "{")
	return name != "" && call.name != "" && startsAnew && json.Valid(call.arguments)
}

func (calls partialCalls) result() (all []chat.Call) {
	for _, partial := range calls {
		call := chat.Call{ID: partial.id, Name: partial.name, Arguments: string(partial.arguments), Extra: partial.extra}
		if call != (chat.Call{}) {
			all = append(all, call)
		}
	}
	return all
}
