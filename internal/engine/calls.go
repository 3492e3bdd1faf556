package engine

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

// maxCalls bounds the tool calls in one reply.
const maxCalls = 1024

// callPiece is a tool call, or in a stream a part of one.
type callPiece struct {
	Index int `json:"index"`
	openai.Call
}

// growingCall is a tool call whose arguments are still arriving.
type growingCall struct {
	index     int // the service's, which other calls may have too
	id, name  string
	extra     string
	arguments []byte
}

// growingCalls are the calls of one reply, in the order in which they began.
type growingCalls []growingCall

// add takes a piece, and returns the place of its call.
func (calls *growingCalls) add(piece callPiece, streamed bool) int {
	place := len(*calls)
	if streamed {
		place = calls.placeOf(piece)
	}
	if place == maxCalls {
		return place
	}
	if place == len(*calls) {
		*calls = append(*calls, growingCall{index: piece.Index})
	}
	call := &(*calls)[place]
	call.id = cmp.Or(call.id, piece.ID)
	call.name = cmp.Or(piece.Function.Name, call.name)
	call.arguments = append(call.arguments, piece.Function.Arguments...)
	if bytes.HasPrefix(piece.Extra, []byte("{")) {
		call.extra = string(piece.Extra)
	}
	return place
}

// placeOf returns the place of the call that piece goes on with, or else that of a new one. The index alone does not
// tell: Gemini and others give every call 0, or none.
func (calls growingCalls) placeOf(piece callPiece) int {
	place := calls.last(func(call *growingCall) bool {
		return call.index == piece.Index && (piece.ID == "" || call.id == "" || call.id == piece.ID)
	})
	if place < 0 && piece.Function.Name == "" && piece.Function.Arguments != "" { // some give each piece a new id
		place = calls.last(func(call *growingCall) bool { return call.index == piece.Index })
	}
	if place < 0 || calls[place].endsBefore(piece) {
		return len(calls)
	}
	return place
}

// last returns the place of the last call that fits, or -1.
func (calls growingCalls) last(fits func(*growingCall) bool) int {
	for place := range slices.Backward(calls) {
		if fits(&calls[place]) {
			return place
		}
	}
	return -1
}

// endsBefore reports whether piece starts another call, although no id says so.
func (call growingCall) endsBefore(piece callPiece) bool {
	name := piece.Function.Name
	startsAnew := name != call.name || strings.HasPrefix(piece.Function.Arguments, "{")
	return name != "" && call.name != "" && startsAnew && json.Valid(call.arguments)
}

func (calls growingCalls) whole() (all []chat.Call) {
	for _, grown := range calls {
		call := chat.Call{ID: grown.id, Name: grown.name, Arguments: string(grown.arguments), Extra: grown.extra}
		if call != (chat.Call{}) {
			all = append(all, call)
		}
	}
	return all
}
