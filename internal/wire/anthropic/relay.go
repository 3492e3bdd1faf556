package anthropic

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Relay passes the service's own events on to a client of this API, with their signatures and all else that they hold.
// Several of the service's messages may make up the client's one.
type Relay struct {
	Stream *Stream                // nil if the client wants the message whole
	Hidden func(tool string) bool // reports whether a tool's calls are kept from the client

	answer Answer        // as the client has it
	places map[int64]int // the client's index for each block of the service's present message
	ending []byte        // the last message_delta, which waits until the reply is stored
	stop   []byte        // and the message_stop after it
}

// Begun reports whether any event has been passed.
func (r *Relay) Begun() bool { return r.answer.Begun() }

// Pass takes one event.
func (r *Relay) Pass(data []byte) error {
	event := gjson.ParseBytes(data)
	index := event.Get("index")
	switch kindOf(event) {
	case "message_start":
		r.places = map[int64]int{}
		r.answer.Add(event)
		return r.start(data)
	case "message_delta":
		r.answer.Add(event)
		r.ending = []byte(event.Raw)
		return nil
	case "message_stop":
		r.stop = []byte(event.Raw)
		return nil
	case "content_block_start":
		block := event.Get("content_block")
		if r.Begun() && (kindOf(block) != "tool_use" || !r.Hidden(block.Get("name").Str)) {
			r.places[index.Int()] = len(r.answer.blocks)
		}
	}
	if index.Exists() {
		place, shown := r.places[index.Int()]
		if !shown {
			return nil
		}
		data, _ = sjson.SetBytes(data, "index", place) // the path is valid
	}
	r.answer.Add(event)
	return r.send(kindOf(event), data)
}

func (r *Relay) start(event []byte) error {
	if r.Stream == nil || r.Stream.begun { // by an earlier message, or by a heartbeat
		return nil
	}
	r.Stream.begun = true
	return r.send("message_start", event)
}

func (r *Relay) send(kind string, event []byte) error {
	if r.Stream == nil {
		return nil
	}
	return r.Stream.Send(kind, wire.Encode(json.RawMessage(event))) // on one line
}

// AddCalls passes on calls that were hidden as they came.
func (r *Relay) AddCalls(calls []chat.Call) (err error) {
	for _, call := range calls {
		index := len(r.answer.blocks)
		input := wire.Object{"type": "input_json_delta", "partial_json": wire.Arguments(call)}
		for _, event := range []wire.Object{
			{"type": "content_block_start", "index": index, "content_block": toolUse(call, "{}")},
			{"type": "content_block_delta", "index": index, "delta": input},
			{"type": "content_block_stop", "index": index},
		} {
			data := gjson.ParseBytes(wire.Encode(event))
			r.answer.Add(data)
			err = cmp.Or(err, r.send(kindOf(data), []byte(data.Raw)))
		}
	}
	return err
}

// End ends the stream, or returns the whole message.
func (r *Relay) End(reply Reply) (json.RawMessage, error) {
	body, reason := r.answer.Body(), "stop_reason"
	if r.Stream != nil {
		body, _ = sjson.SetBytes(r.ending, "usage", r.answer.usage) // a heartbeat may have started it with none
		reason = "delta.stop_reason"
	}
	if len(reply.Calls) == 0 && gjson.GetBytes(body, reason).Str == "tool_use" {
		body, _ = sjson.SetBytes(body, reason, "end_turn")
	}
	if reply.Cleared != nil {
		body, _ = sjson.SetBytes(body, "context_management", appliedEdits(reply.Cleared))
	}
	if r.stop == nil {
		r.stop = []byte(`{"type":"message_stop"}`)
	}
	return body, cmp.Or(r.send("message_delta", body), r.send("message_stop", r.stop))
}
