// Package transcript reads and writes conversations in the shapes that other programs use.
package transcript

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

var roles = map[string]chat.Role{
	"system": chat.System, "developer": chat.System, "user": chat.User, "assistant": chat.Assistant, "tool": chat.Tool, "function": chat.Tool,
}

func roleOf(message gjson.Result) (chat.Role, error) {
	if !message.IsObject() {
		return "", errors.New("it is not an object")
	}
	said := message.Get("role").String()
	if role := roles[strings.ToLower(strings.TrimSpace(said))]; role != "" {
		return role, nil
	}
	return "", fmt.Errorf("its role is %q; use system, developer, user, assistant or tool", chat.Line(said, 40))
}

// OpenAI reads one message of a chat completion request. The list has one element.
func OpenAI(message gjson.Result) ([]chat.Message, error) {
	role, err := roleOf(message)
	if err != nil {
		return nil, err
	}
	m := chat.Message{Role: role, Name: message.Get("name").Str, CallID: message.Get("tool_call_id").String()}
	m.Reasoning = cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str)
	if role == chat.Tool {
		m.Tool, m.Name = m.Name, ""
	}
	if role == chat.Assistant {
		m.Calls = readCalls(message.Get("tool_calls"))
	}
	err = readContent(&m, message.Get("content"), func(part gjson.Result) json.RawMessage { return json.RawMessage(part.Raw) })
	return []chat.Message{m}, err
}

func readCalls(list gjson.Result) (calls []chat.Call) {
	for _, call := range list.Array() {
		calls = append(calls, chat.Call{ID: call.Get("id").String(), Name: call.Get("function.name").Str, Arguments: call.Get("function.arguments").String()})
	}
	return calls
}

// readContent adds a text, or a list of parts, to m. For a part that is no text, other returns its media or nil.
func readContent(m *chat.Message, content gjson.Result, other func(gjson.Result) json.RawMessage) error {
	if content.Type == gjson.JSON && !content.IsArray() {
		return errors.New("its content is an object; give a string or a list of parts")
	}
	var text strings.Builder
	gap := ""
	for _, part := range content.Array() {
		switch words := cmp.Or(part.Get("text").Str, part.Get("refusal").Str); {
		case !part.IsObject():
			text.WriteString(gap + part.String())
			gap = "\n"
		case words != "":
			text.WriteString(gap + words)
			gap = "\n"
		case part.Get("text").Exists():
		default:
			if media := other(part); media != nil {
				text.WriteString(chat.MediaMark)
				m.Media, gap = append(m.Media, media), ""
			}
		}
	}
	m.Text = strings.ToValidUTF8(text.String(), "\ufffd")
	return nil
}

// NameTools gives each result that lacks its tool's name that of the call which it answers.
// The calls are those of the reply before the messages, if there is one.
func NameTools(calls []chat.Call, messages []chat.Message) {
	for i := range messages {
		m := &messages[i]
		if m.Role == chat.Assistant {
			calls = m.Calls
		}
		for _, call := range calls {
			if m.Role == chat.Tool && m.Tool == "" && call.ID == m.CallID {
				m.Tool = call.Name
			}
		}
	}
}
