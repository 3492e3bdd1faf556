// Package wire holds what the models' APIs have in common. Each package below it has one API's JSON, read and written,
// so that the proxy, the engines, import and export all agree on it. None of them does any I/O.
package wire

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// Object is a JSON object that is being written.
type Object = map[string]any

// ReadFunc reads one message of an API, which may become several of ours.
type ReadFunc func(message gjson.Result) ([]chat.Message, error)

// quotedLength is how many characters of a wrong value an error shows.
const quotedLength = 40

var roles = map[string]chat.Role{
	"system":    chat.System,
	"developer": chat.System,
	"user":      chat.User,
	"assistant": chat.Assistant,
	"tool":      chat.Tool,
	"function":  chat.Tool,
}

// RoleNamed returns the role that the APIs call name, or "" if there is none.
func RoleNamed(name string) chat.Role {
	return roles[strings.ToLower(strings.TrimSpace(name))]
}

// ReadRole returns a message's role.
func ReadRole(message gjson.Result) (chat.Role, error) {
	if !message.IsObject() {
		return "", errors.New("it is not an object")
	}
	name := message.Get("role").String()
	role := RoleNamed(name)
	if role == "" {
		name = chat.Line(name, quotedLength)
		return "", fmt.Errorf("its role is %q; use system, developer, user, assistant or tool", name)
	}
	return role, nil
}

// ReadContent sets m's text and media from a string or a list of parts.
// Each part that is not text goes to other, which returns it as media, or nil if it is none.
func ReadContent(m *chat.Message, content gjson.Result, other func(part gjson.Result) json.RawMessage) error {
	if content.IsObject() {
		return errors.New("its content is an object; give a string or a list of parts")
	}
	var text strings.Builder
	gap := "" // a line break stands between two texts, and none beside a picture
	for _, part := range content.Array() {
		if words, ok := textOf(part); ok {
			text.WriteString(gap)
			text.WriteString(words)
			gap = "\n"
			continue
		}
		if part.Get("text").Exists() {
			continue // an empty text
		}
		if media := other(part); media != nil {
			text.WriteString(chat.MediaMark)
			m.Media = append(m.Media, media)
			gap = ""
		}
	}
	m.Text = strings.ToValidUTF8(text.String(), "\ufffd")
	return nil
}

func textOf(part gjson.Result) (text string, ok bool) {
	if !part.IsObject() {
		return part.String(), true
	}
	text = cmp.Or(part.Get("text").Str, part.Get("refusal").Str)
	return text, text != ""
}

// NameTool gives a tool's result that lacks the tool's name that of the call which it answers, if it is among calls.
func NameTool(result *chat.Message, calls []chat.Call) {
	if result.Role != chat.Tool {
		return
	}
	for _, call := range calls {
		if result.Tool == "" && call.ID == result.CallID {
			result.Tool = call.Name
		}
	}
}

// Encode is json.Marshal for values that always encode.
func Encode(value any) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}
