// Package openai reads and writes the JSON of OpenAI's Chat Completions API. It is also what llama-server speaks,
// and the shape in which the log keeps tools and media.
package openai

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Message is a message that is ready to be encoded.
type Message struct {
	Role      chat.Role `json:"role"`
	Content   any       `json:"content"` // a string, or a list of parts
	Reasoning *string   `json:"reasoning_content,omitempty"`
	Calls     []Call    `json:"tool_calls,omitempty"`
	CallID    string    `json:"tool_call_id,omitempty"`
	Name      string    `json:"name,omitempty"`

	Thinking string          `json:"reasoning,omitempty"` // Ollama's and vLLM's name for the reasoning
	Details  json.RawMessage `json:"reasoning_details,omitempty"`

	isMarked bool // its content has a cache mark of ours
}

// Call is a call to a tool.
type Call struct {
	ID       string          `json:"id"`
	Type     string          `json:"type"`
	Function Function        `json:"function"`
	Extra    json.RawMessage `json:"extra_content,omitempty"`
}

// Function names the tool of a call, and holds its arguments as the model wrote them.
type Function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// NewMessage returns m in this API's shape.
func NewMessage(m chat.Message) Message {
	message := Message{Role: m.Role, Content: content(m), CallID: m.CallID, Name: m.Name}
	if m.Reasoning != "" {
		message.Reasoning = &m.Reasoning
	}
	for _, call := range m.Calls {
		function := Function{Name: call.Name, Arguments: call.Arguments}
		message.Calls = append(message.Calls, Call{ID: call.ID, Type: "function", Function: function})
	}
	return message
}

// NewMessages returns messages in this API's shape. The list is never nil.
func NewMessages(messages []chat.Message) []Message {
	list := make([]Message, len(messages))
	for i, m := range messages {
		list[i] = NewMessage(m)
	}
	return list
}

// content returns m's text, or its parts if it has media. Media whose mark was clipped away go last.
func content(m chat.Message) any {
	if len(m.Media) == 0 {
		return m.Text
	}
	var parts []any
	for text, medium := range m.Pieces() {
		if text != "" {
			parts = append(parts, wire.Object{"type": "text", "text": text})
		}
		if medium != nil {
			parts = append(parts, medium)
		}
	}
	return parts
}

// Picture returns the content part for the picture at url, which may be a data URL.
func Picture(url string) json.RawMessage { return DetailedPicture(url, "") }

// DetailedPicture is Picture with how closely the model is to look.
func DetailedPicture(url, detail string) json.RawMessage {
	picture := wire.Object{"url": url}
	if detail != "" && detail != "auto" {
		picture["detail"] = detail
	}
	return wire.Encode(wire.Object{"type": "image_url", "image_url": picture})
}

// File returns the content part for a file, given as a data URL.
func File(name, data string) json.RawMessage {
	return wire.Encode(wire.Object{"type": "file", "file": wire.Object{"filename": name, "file_data": data}})
}

// ReadMessage is the wire.ReadFunc of this API. The list has one element.
func ReadMessage(message gjson.Result) ([]chat.Message, error) {
	role, err := wire.ReadRole(message)
	if err != nil {
		return nil, err
	}
	m := chat.Message{
		Role:      role,
		CallID:    message.Get("tool_call_id").String(),
		Reasoning: cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str),
	}
	if role == chat.Tool {
		m.Tool = message.Get("name").Str
	} else {
		m.Name = message.Get("name").Str
	}
	if role == chat.Assistant {
		m.Calls = ReadCalls(message.Get("tool_calls"))
	}
	asItIs := func(part gjson.Result) wire.Part { return wire.Medium(json.RawMessage(part.Raw)) }
	err = wire.ReadContent(&m, message.Get("content"), asItIs)
	return []chat.Message{m}, err
}

// ReadCalls reads a message's tool_calls.
func ReadCalls(list gjson.Result) []chat.Call {
	var calls []chat.Call
	for _, call := range list.Array() {
		called := call.Get("function")
		if custom := call.Get("custom"); custom.IsObject() {
			called = custom
		}
		calls = append(calls, readCall(call.Get("id").String(), called))
	}
	return calls
}

func readCall(id string, called gjson.Result) chat.Call {
	call := chat.Call{ID: id, Name: called.Get("name").Str, Arguments: called.Get("arguments").String()}
	if input := called.Get(CustomInput); input.Exists() {
		call.Arguments = wire.Plain(wire.Object{CustomInput: input.Str})
	}
	return call
}
