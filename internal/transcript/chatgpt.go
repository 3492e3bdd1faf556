package transcript

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

func fromChatGPT(v gjson.Result) (*Conversation, error) {
	t := &tree{
		id:      cmp.Or(v.Get("conversation_id").Str, v.Get("id").Str),
		title:   v.Get("title").Str,
		at:      moment(v.Get("create_time")),
		current: v.Get("current_node").Str,
	}
	for id, n := range v.Get("mapping").ForEach {
		message := n.Get("message")
		at := moment(message.Get("create_time"))
		t.nodes = append(t.nodes, node{id.Str, n.Get("parent").Str, at, chatGPTMessage(message)})
	}
	return t.conversation()
}

func chatGPTMessage(message gjson.Result) []chat.Message {
	m := chat.Message{Role: wire.RoleNamed(message.Get("author.role").Str)}
	content := message.Get("content")
	if m.Role == "" || message.Get("metadata.is_visually_hidden_from_conversation").Bool() {
		return nil
	}
	var texts []string
	for _, part := range content.Get("parts").Array() {
		text := cmp.Or(part.Str, part.Get("text").Str)
		if text == "" && part.IsObject() {
			text = "[A picture or sound that the export does not hold]"
		}
		texts = append(texts, text)
	}
	m.Text = cmp.Or(strings.Join(texts, "\n"), content.Get("text").Str, content.Get("result").Str)
	for _, thought := range content.Get("thoughts.#.content").Array() {
		m.Reasoning += thought.Str + "\n"
	}
	if recipient := message.Get("recipient").Str; m.Role == chat.Assistant && recipient != "all" && recipient != "" {
		arguments, _ := json.Marshal(map[string]string{"input": m.Text}) // plain data
		m.Text = ""
		m.Calls = []chat.Call{{ID: recipient, Name: recipient, Arguments: string(arguments)}}
	} else if m.Role == chat.Tool {
		m.Tool = message.Get("author.name").Str
		m.CallID = m.Tool
	}
	return []chat.Message{m}
}
