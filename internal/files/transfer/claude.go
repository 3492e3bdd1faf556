package transfer

import (
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/anthropic"
)

func fromClaude(v gjson.Result) (*Conversation, error) {
	t := &tree{
		id:      v.Get("uuid").Str,
		title:   v.Get("name").Str,
		at:      parseTime(v.Get("created_at")),
		current: v.Get("current_leaf_message_uuid").Str,
	}
	for _, message := range v.Get("chat_messages").Array() {
		t.follow(parseTime(message.Get("created_at")), append(t.claudeFiles(message), t.claudeBlocks(message)...)...)
		if n := &t.nodes[len(t.nodes)-1]; message.Get("parent_message_uuid").Exists() {
			n.id = message.Get("uuid").Str
			n.parent = message.Get("parent_message_uuid").Str
		}
	}
	return t.conversation()
}

// claudeFiles returns a message's attachments. Its other files, such as pictures, are only named in the export.
func (t *tree) claudeFiles(message gjson.Result) (attached []chat.Message) {
	held := map[string]bool{}
	for _, file := range message.Get("attachments").Array() {
		name, text := file.Get("file_name").Str, file.Get("extracted_content").Str
		attached = append(attached, chat.Attached(name, text))
		held[name] = true
		if text == "" {
			t.omit(missingFile)
		}
	}
	for _, file := range message.Get("files").Array() {
		if !held[file.Get("file_name").Str] {
			t.omit(missingFile)
		}
	}
	return attached
}

// claudeBlocks reads a message of Claude's site, where one reply holds its calls, their results and what followed.
func (t *tree) claudeBlocks(message gjson.Result) []chat.Message {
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
		t.omitEach(citation, block.Get("citations"))
		switch block.Get("type").Str {
		case "text", "thinking":
		case "token_budget":
			t.omit(bookkeeping)
		case "tool_use":
			m.Calls = append(m.Calls, chat.Call{ID: name, Name: name, Arguments: block.Get("input").Raw})
		case "tool_result":
			result, err := anthropic.ReadResult(block)
			if err != nil && result.Text == "" {
				t.omit(unknownPart)
			}
			result.CallID = name
			result.Tool = name
			all = append(all, result, chat.Message{Role: role})
		default:
			if block.Get("text").Str == "" {
				t.omit(unknownPart)
			}
		}
	}
	if len(all) == 1 && isEmpty(all[0]) {
		all[0].Text = message.Get("text").Str
	}
	return all
}
