package transcript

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
		n := node{
			id:     message.Get("id").String(),
			parent: message.Get("parent").String(),
			at:     moment(message.Get("timestamp")),
		}
		for _, file := range message.Get("extra").Array() {
			attached := chat.Attached(file.Get("name").Str, file.Get("content").Str)
			if url := file.Get("base64Url").Str; url != "" {
				attached.Text += chat.MediaMark
				attached.Media = []json.RawMessage{openai.Picture(url)}
			}
			n.messages = append(n.messages, attached)
		}
		if role, err := wire.ReadRole(message); err == nil {
			m := chat.Message{Role: role, Text: message.Get("content").Str, CallID: message.Get("toolCallId").Str}
			m.Reasoning = cmp.Or(message.Get("reasoningContent").Str, message.Get("thinking").Str)
			m.Calls = openai.ReadCalls(gjson.Parse(message.Get("toolCalls").String()))
			t.nodes = append(t.nodes, node{n.id, n.parent, n.at, append(n.messages, m)})
		} else if message.Get("content").Str != "" {
			return nil, fmt.Errorf("its message %q cannot be read: %w", chat.Line(n.id, 40), err)
		}
	}
	return t.conversation()
}
