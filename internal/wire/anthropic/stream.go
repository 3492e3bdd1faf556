package anthropic

import (
	"cmp"

	"precis/internal/wire"
)

// Stream writes a reply as events. Text and reasoning go as they come. Each call goes whole, once its arguments are
// known to be JSON.
type Stream struct {
	Model string
	Send  func(name string, data []byte) error

	begun  bool
	open   string // the type of the block that is arriving, if any
	blocks int    // those that have ended
	err    error  // the first that Send returned
}

// Heartbeat sends a keep-alive event.
func (s *Stream) Heartbeat() {
	s.begin()
	s.send("ping", wire.Object{})
}

// Write sends more of the reply.
func (s *Stream) Write(reasoning, text string) error {
	s.begin()
	s.writeText("thinking", reasoning)
	s.writeText("text", text)
	return s.err
}

// End sends the reply's calls and its usage.
func (s *Stream) End(reply Reply) error {
	s.begin()
	for _, call := range reply.Calls {
		s.startBlock("tool_use", toolUse(call, "{}"))
		s.delta(wire.Object{"type": "input_json_delta", "partial_json": wire.Arguments(call)})
	}
	s.stopBlock()
	last := wire.Object{"delta": reply.ending()}
	reply.addUsage(last)
	s.send("message_delta", last)
	s.send("message_stop", wire.Object{})
	return s.err
}

func (s *Stream) begin() {
	if s.begun {
		return
	}
	s.begun = true
	empty := NewReply(s.Model, Reply{})
	empty["stop_reason"] = nil
	s.send("message_start", wire.Object{"message": empty})
}

// writeText adds text to a block of the given type, which it opens if need be.
func (s *Stream) writeText(kind, text string) {
	if text == "" {
		return
	}
	if s.open != kind {
		s.startBlock(kind, textBlock(kind, ""))
	}
	s.delta(wire.Object{"type": kind + "_delta", kind: text})
}

func (s *Stream) startBlock(kind string, block wire.Object) {
	s.stopBlock()
	s.open = kind
	s.send("content_block_start", wire.Object{"index": s.blocks, "content_block": block})
}

func (s *Stream) delta(delta wire.Object) {
	s.send("content_block_delta", wire.Object{"index": s.blocks, "delta": delta})
}

func (s *Stream) stopBlock() {
	if s.open == "" {
		return
	}
	s.send("content_block_stop", wire.Object{"index": s.blocks})
	s.open = ""
	s.blocks++
}

func (s *Stream) send(kind string, body wire.Object) {
	body["type"] = kind
	s.err = cmp.Or(s.err, s.Send(kind, wire.Encode(body)))
}
