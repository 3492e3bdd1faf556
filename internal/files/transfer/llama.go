package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// fromLlama reads what llama.cpp's own page exports.
func fromLlama(about gjson.Result, list []gjson.Result) (*Conversation, error) {
	t := &tree{id: about.Get("id").String(), title: about.Get("name").Str, current: about.Get("currNode").String()}
	for _, message := range list {
		id := message.Get("id").String()
		role, err := wire.ReadRole(message)
		if err != nil && message.Get("content").Str != "" {
			return nil, fmt.Errorf("its message %s cannot be read: %w", wire.Quote(id), err)
		} else if err != nil {
			t.omit(unknownPart)
			continue
		}
		at := parseTime(message.Get("timestamp"))
		t.nodes = append(t.nodes, node{id, message.Get("parent").String(), at, t.llamaMessage(role, message)})
	}
	return t.conversation()
}

func fromLlamaLines(lines []gjson.Result) (*Conversation, error) {
	var list []gjson.Result
	for _, line := range lines {
		if inner := line.Get("message"); inner.IsObject() {
			list = append(list, inner)
		} else if line.Get("type").Str != "session" {
			list = append(list, line)
		}
	}
	return fromLlama(lines[0], list)
}

func (t *tree) llamaMessage(role chat.Role, message gjson.Result) (messages []chat.Message) {
	for _, file := range message.Get("extra").Array() {
		messages = append(messages, t.llamaFile(file))
	}
	content := message.Get("content")
	if content.Type == gjson.JSON {
		t.omitEach(unknownPart, content)
	}
	m := chat.Message{Role: role, Text: content.Str, CallID: message.Get("toolCallId").Str}
	m.Reasoning = cmp.Or(message.Get("reasoningContent").Str, message.Get("thinking").Str)
	m.Calls = openai.ReadCalls(gjson.Parse(message.Get("toolCalls").String()))
	if message.Get("type").Str == "root" && isEmpty(m) { // it only holds the tree together
		return messages
	}
	return append(messages, m)
}

func (t *tree) llamaFile(file gjson.Result) chat.Message {
	text := file.Get("content").Str
	attached := chat.Attached(file.Get("name").Str, text)
	if url := file.Get("base64Url").Str; url != "" {
		attached.Text += chat.MediaMark
		attached.Media = []json.RawMessage{openai.Picture(url)}
	} else if text == "" { // a sound, or a PDF as pictures
		t.omit(unknownPart)
	}
	return attached
}
