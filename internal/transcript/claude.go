package transcript

import (
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/anthropic"
)

func fromClaude(v gjson.Result) (*Conversation, error) {
	t := &tree{
		id:      v.Get("uuid").Str,
		title:   v.Get("name").Str,
		at:      moment(v.Get("created_at")),
		current: v.Get("current_leaf_message_uuid").Str,
	}
	for _, message := range v.Get("chat_messages").Array() {
		var messages []chat.Message
		for _, file := range message.Get("attachments").Array() {
			text := file.Get("extracted_content").Str
			messages = append(messages, chat.Attached(file.Get("file_name").Str, text))
		}
		t.follow(moment(message.Get("created_at")), append(messages, claudeBlocks(message)...)...)
		if n := &t.nodes[len(t.nodes)-1]; message.Get("parent_message_uuid").Exists() {
			n.id = message.Get("uuid").Str
			n.parent = message.Get("parent_message_uuid").Str
		}
	}
	return t.conversation()
}

// claudeBlocks reads a message of Claude's site, where one reply holds its calls, their results and what followed.
func claudeBlocks(message gjson.Result) []chat.Message {
	role := chat.Assistant
	if message.Get("sender").Str == "human" {
		role = chat.User
	}
	all := []chat.Message{{Role: role}}
	for _, block := range message.Get("content").Array() {
		m := &all[len(all)-1]
		name := block.Get("name").Str
		m.Text += block.Get("text").Str
		m.Reasoning += block.Get("thinking").Str
		switch block.Get("type").Str {
		case "tool_use":
			m.Calls = append(m.Calls, chat.Call{ID: name, Name: name, Arguments: block.Get("input").Raw})
		case "tool_result":
			result, _ := anthropic.ReadResult(block) // a result of another shape stays empty
			result.CallID = name
			result.Tool = name
			all = append(all, result, chat.Message{Role: role})
		}
	}
	if len(all) == 1 && isEmpty(all[0]) {
		all[0].Text = message.Get("text").Str
	}
	return all
}
