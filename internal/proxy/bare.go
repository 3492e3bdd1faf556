package proxy

// A small model sometimes leaves out the tags around a call, and the engine then takes it for the answer. A client
// has never heard of the recall tool, so such a call is ours to find.

import (
	"bytes"
	"strings"

	"precis/internal/chat"
	"precis/internal/prompt"
	"precis/internal/recall"
	"precis/internal/wire/openai"
)

const (
	// bareOpening is how a bare call starts, without its spaces.
	bareOpening = `{"name":"` + recall.ToolName + `"`
	// maxBareCall is the most bytes in one. A longer reply is passed on as it is.
	maxBareCall = 1024
)

// bareCall holds back the events of a reply for as long as its text may be a bare call to the recall tool.
type bareCall struct {
	pass     func(event []byte) error
	text     string
	held     [][]byte
	ruledOut bool
}

func (b *bareCall) relay(event []byte) error {
	if b.ruledOut {
		return b.pass(event)
	}
	_, text := openai.ReadDelta(event)
	b.text += text
	if b.text == "" {
		return b.pass(event)
	}
	b.held = append(b.held, bytes.Clone(event))
	start := strings.Join(strings.Fields(b.text), "")
	if len(b.text) <= maxBareCall && strings.HasPrefix(bareOpening, chat.Head(start, len(bareOpening))) {
		return nil
	}
	return b.release()
}

func (b *bareCall) release() error {
	held := b.held
	b.held, b.ruledOut = nil, true
	for _, event := range held {
		if err := b.pass(event); err != nil {
			return err
		}
	}
	return nil
}

// end returns a reply that is a bare call as a proper one. What was held back of any other goes to the client.
func (b *bareCall) end(reply chat.Message) (chat.Message, error) {
	if call, isBare := prompt.BareCall(reply); isBare && b.held != nil {
		return call, nil
	}
	return reply, b.release()
}
