package prompt

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"precis/internal/chat"
	"precis/internal/recall"
)

// BareCall reports whether a reply is nothing but a call to the recall tool without its tags, as a small model may
// write one. If so, it returns the reply with a proper call.
func BareCall(reply chat.Message) (chat.Message, bool) {
	var call struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"`
	}
	if reply.Calls != nil || reply.Ending != "" || json.Unmarshal([]byte(reply.Text), &call) != nil {
		return reply, false
	}
	if call.Name != recall.ToolName || !strings.HasPrefix(string(call.Arguments), "{") {
		return reply, false
	}
	const idLength = 9 // as the strictest template wants
	reply.Text = ""
	reply.Calls = []chat.Call{{ID: rand.Text()[:idLength], Name: recall.ToolName, Arguments: string(call.Arguments)}}
	return reply, true
}
