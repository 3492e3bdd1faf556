package openai

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Native is what a client of this API sent, as far as a request to the engine does not have it anyway.
type Native struct {
	Opening       wire.Opening
	Messages      []string // those after it
	StreamOptions gjson.Result
	Header        map[string][]string
}

// Restore returns a prompt's messages as the client sent them, with only Précis's own changes made to them.
// Written has the same messages as they would go to an engine without that.
func (n *Native) Restore(prompt []chat.Message, written []Message) (messages []json.RawMessage) {
	for i, sent := range wire.MatchSent(prompt, n.Messages, ReadWhole) {
		switch m := &prompt[i]; {
		case i == 0 && m.Role == chat.System && m.Logged == nil:
			messages = append(messages, n.opening(m.Text, written[i])...)
		case sent == nil:
			messages = append(messages, wire.EncodePlain(written[i]))
		default:
			messages = append(messages, amended(sent, m, written[i]))
		}
	}
	return messages
}

// opening returns the client's own system messages, and one more for what Précis has added to their text.
func (n *Native) opening(text string, written Message) (messages []json.RawMessage) {
	added, isKept := strings.CutPrefix(text, n.Opening.Text)
	if !isKept || n.Opening.Text == "" || written.isMarked {
		return []json.RawMessage{wire.EncodePlain(written)}
	}
	for _, message := range n.Opening.Messages {
		messages = append(messages, json.RawMessage(message))
	}
	if added = strings.TrimSpace(added); added != "" {
		messages = append(messages, wire.EncodePlain(Message{Role: chat.System, Content: added}))
	}
	return messages
}

// amended returns a client's message with those members written anew in which m differs from it.
func amended(sent *wire.Sent, m *chat.Message, written Message) json.RawMessage {
	message, ours := sent.JSON.Raw, gjson.ParseBytes(wire.EncodePlain(written))
	rewrite := func(names ...string) {
		for _, name := range names { // the paths are valid
			if member := ours.Get(name); member.Exists() {
				message, _ = sjson.SetRaw(message, name, member.Raw)
			} else {
				message, _ = sjson.Delete(message, name)
			}
		}
	}
	if !sent.Says(m) || written.isMarked {
		rewrite("content")
	}
	if !sent.HasCalls(m) || lacksSignature(sent, written) {
		rewrite("tool_calls", "function_call")
	}
	if sent.Message.CallID != m.CallID {
		rewrite("role", "tool_call_id")
	}
	if sent.Message.Reasoning != m.Reasoning || sent.Message.Reasoning == "" && written.Reasoning != nil {
		rewrite("reasoning_content", "reasoning")
	}
	if (sent.Message.Details == nil) != (m.Details == nil) {
		rewrite("reasoning_details")
	}
	return json.RawMessage(message)
}

// lacksSignature reports whether a reply's first call is to go with a signature and the client's has none, or the
// reverse.
func lacksSignature(sent *wire.Sent, written Message) bool {
	return len(written.Calls) > 0 && (written.Calls[0].Extra == nil) != (sent.Message.Calls[0].Extra == "")
}
