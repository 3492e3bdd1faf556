// Package wire holds what the models' APIs have in common. Each package below it has one API's JSON, read and written,
// so that the proxy, the engines, import and export all agree on it. None of them does any I/O.
package wire

import (
	"bytes"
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
const quotedLength = 80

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
		return "", fmt.Errorf("its role is %s; use system, developer, user, assistant or tool", Quote(name))
	}
	return role, nil
}

// Part is what stands for a part of a message's content. Its text has a chat.MediaMark for each of its media.
type Part struct {
	Text  string
	Media []json.RawMessage
}

// Medium returns the Part for a picture, a sound or a file, in OpenAI's shape.
func Medium(media json.RawMessage) Part {
	return Part{Text: chat.MediaMark, Media: []json.RawMessage{media}}
}

// WithoutMedia returns a system prompt with a note in the place of each picture or file.
func WithoutMedia(system string) string {
	return strings.ReplaceAll(system, chat.MediaMark, "[Left out: a picture or a file, which only a message can hold]")
}

// ReadContent sets m's text, and adds to its media, from a string or a list of parts.
// Each part that is not text goes to other, which returns what stands for it, if anything.
func ReadContent(m *chat.Message, content gjson.Result, other func(part gjson.Result) Part) error {
	if content.IsObject() {
		return errors.New("its content is an object; give a string or a list of parts")
	}
	var text strings.Builder
	gap := "" // a line break stands between two texts, and none beside a picture
	for _, part := range content.Array() {
		read, ok := readPart(part, other)
		if !ok {
			continue
		}
		if read.Media != nil && read.Text == chat.MediaMark {
			text.WriteString(read.Text)
			gap = ""
		} else {
			text.WriteString(gap)
			text.WriteString(read.Text)
			gap = "\n"
		}
		m.Media = append(m.Media, read.Media...)
	}
	m.Text = strings.ToValidUTF8(text.String(), "\ufffd")
	return nil
}

// readPart reports whether a part adds anything to its message.
func readPart(part gjson.Result, other func(gjson.Result) Part) (read Part, ok bool) {
	if !part.IsObject() {
		return Part{Text: part.String()}, true
	}
	text := part.Get("text")
	read.Text = cmp.Or(text.Str, part.Get("refusal").Str)
	if read.Text == "" && !text.Exists() {
		read = other(part)
	}
	return read, read.Text != ""
}

// Arguments returns a call's arguments if they are a JSON object, and else an empty one.
func Arguments(call chat.Call) string {
	if strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") && json.Valid([]byte(call.Arguments)) {
		return call.Arguments
	}
	return "{}"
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

// EncodePlain is Encode without the escapes that only HTML needs.
func EncodePlain(value any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it is a value that always encodes
	return out.Bytes()
}

// Encode is json.Marshal for values that always encode.
func Encode(value any) json.RawMessage {
	text, _ := json.Marshal(value)
	return text
}

// IsTypedEvent tells an event of the Messages or the Responses API from one of Chat Completions.
func IsTypedEvent(event []byte) bool { return gjson.GetBytes(event, "type").Exists() }
