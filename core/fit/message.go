package fit

import (
	"strings"

	"precis/internal/chat"
)

// Role says who wrote a message.
type Role string

// The roles, by their names in OpenAI's API.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is what one party said. Bytes that are not UTF-8 become U+FFFD, as they would in JSON.
type Message struct {
	Role   Role
	Text   string
	Calls  []Call // of an assistant's message
	CallID string // of a tool's message: the call that it answers
}

// Call is a model's request to run a tool.
type Call struct {
	ID        string
	Name      string
	Arguments string // a JSON object
}

// valid makes a text the same before and after it is saved.
func valid(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

func (m Message) toChat() chat.Message {
	said := chat.Message{Role: chat.Role(m.Role), Text: valid(m.Text), CallID: m.CallID}
	for _, call := range m.Calls {
		said.Calls = append(said.Calls, chat.Call{ID: call.ID, Name: call.Name, Arguments: valid(call.Arguments)})
	}
	return said
}

func fromChat(messages []chat.Message) []Message {
	all := make([]Message, len(messages))
	for i, m := range messages {
		all[i] = Message{Role: Role(m.Role), Text: m.Text, CallID: m.CallID}
		for _, call := range m.Calls {
			all[i].Calls = append(all[i].Calls, Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	return all
}
