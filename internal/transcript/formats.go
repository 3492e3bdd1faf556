package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/attachment"
	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

type format func(gjson.Result) (*Conversation, error)

// formatOf returns the reader for a value that is a whole conversation, or nil.
func formatOf(value gjson.Result) format {
	members := value.Map()
	has := func(name string) bool { return members[name].Exists() }
	switch {
	case members["format"].Str == formatName:
		return fromPrecis
	case has("mapping"):
		return fromChatGPT
	case has("chat_messages"), has("uuid") && has("account"):
		return fromClaude
	case has("conv"):
		return func(v gjson.Result) (*Conversation, error) {
			return fromLlama(v.Get("conv"), v.Get("messages").Array())
		}
	case members["chat"].IsObject():
		return func(v gjson.Result) (*Conversation, error) { return fromOpenWebUI(v.Get("chat")) }
	case members["history"].IsObject():
		return fromOpenWebUI
	case members["conversations"].Get("0.from").Exists():
		return fromShareGPT
	case members["messages"].IsArray():
		return func(v gjson.Result) (*Conversation, error) { return fromList(v, v.Get("messages").Array()) }
	}
	return nil
}

// isLine reports whether value is one line of a conversation, and not a whole one.
func isLine(value gjson.Result) bool {
	found := false
	value.ForEach(func(name, member gjson.Result) bool {
		switch name.Str {
		case "role", "sessionId", "leafUuid", "messageId":
			found = true
		case "type":
			found = member.Str == "session" || member.Str == "message" || value.Get("message.role").Exists()
		}
		return !found && name.Str != "mapping" && name.Str != "entries"
	})
	return found
}

func fromLines(lines []gjson.Result) (*Conversation, error) {
	switch first := lines[0]; {
	case first.Get("role").Exists():
		return fromList(gjson.Result{}, lines)
	case first.Get("type").Str == "session", first.Get("type").Str == "message":
		for i, line := range lines {
			if inner := line.Get("message"); inner.IsObject() {
				lines[i] = inner
			}
		}
		return fromLlama(first, lines)
	}
	return fromClaudeCode(lines)
}

// fromList reads OpenAI's or Anthropic's messages, with the request around them if there is one.
func fromList(request gjson.Result, list []gjson.Result) (*Conversation, error) {
	t, read := &tree{title: request.Get("title").Str}, openai.ReadMessage
	for _, message := range list {
		for _, kind := range message.Get("content.#.type").Array() {
			if kind.Str == "tool_use" || kind.Str == "tool_result" || kind.Str == "thinking" || kind.Str == "image" || kind.Str == "document" {
				read = anthropic.ReadMessage
			}
		}
	}
	t.setup, _ = anthropic.ReadSetup(request.Get("system"), request.Get("tools")) // the messages are worth having without it
	if tools := request.Get("tools"); tools.Get("0.function").Exists() {
		t.setup.Tools = json.RawMessage(tools.Raw)
	}
	for i, message := range list {
		messages, err := read(message)
		if err != nil {
			return nil, fmt.Errorf("its message %d cannot be read: %w", i+1, err)
		}
		if i == 0 && messages[0].Role == chat.System && t.setup.System == "" {
			t.setup.System = messages[0].Text
		} else {
			t.follow(time.Time{}, messages...)
		}
	}
	return t.conversation()
}

func fromChatGPT(v gjson.Result) (*Conversation, error) {
	t := &tree{id: cmp.Or(v.Get("conversation_id").Str, v.Get("id").Str), title: v.Get("title").Str, at: moment(v.Get("create_time")), current: v.Get("current_node").Str}
	for id, n := range v.Get("mapping").ForEach {
		message := n.Get("message")
		t.nodes = append(t.nodes, node{id.Str, n.Get("parent").Str, moment(message.Get("create_time")), chatGPTMessage(message)})
	}
	return t.conversation()
}

func chatGPTMessage(message gjson.Result) []chat.Message {
	m, content := chat.Message{Role: wire.RoleNamed(message.Get("author.role").Str)}, message.Get("content")
	if m.Role == "" || message.Get("metadata.is_visually_hidden_from_conversation").Bool() {
		return nil
	}
	var texts []string
	for _, part := range content.Get("parts").Array() {
		texts = append(texts, cmp.Or(part.Str, part.Get("text").Str, map[bool]string{true: "[A picture or sound that the export does not hold]"}[part.IsObject()]))
	}
	m.Text = cmp.Or(strings.Join(texts, "\n"), content.Get("text").Str, content.Get("result").Str)
	for _, thought := range content.Get("thoughts.#.content").Array() {
		m.Reasoning += thought.Str + "\n"
	}
	if recipient := message.Get("recipient").Str; m.Role == chat.Assistant && recipient != "all" && recipient != "" {
		arguments, _ := json.Marshal(map[string]string{"input": m.Text}) // plain data
		m.Text, m.Calls = "", []chat.Call{{ID: recipient, Name: recipient, Arguments: string(arguments)}}
	} else if m.Role == chat.Tool {
		m.Tool, m.CallID = message.Get("author.name").Str, message.Get("author.name").Str
	}
	return []chat.Message{m}
}

func fromClaude(v gjson.Result) (*Conversation, error) {
	t := &tree{id: v.Get("uuid").Str, title: v.Get("name").Str, at: moment(v.Get("created_at")), current: v.Get("current_leaf_message_uuid").Str}
	for _, message := range v.Get("chat_messages").Array() {
		var messages []chat.Message
		for _, file := range message.Get("attachments").Array() {
			messages = append(messages, attachment.Message(file.Get("file_name").Str, file.Get("extracted_content").Str))
		}
		t.follow(moment(message.Get("created_at")), append(messages, claudeBlocks(message)...)...)
		if n := &t.nodes[len(t.nodes)-1]; message.Get("parent_message_uuid").Exists() {
			n.id, n.parent = message.Get("uuid").Str, message.Get("parent_message_uuid").Str
		}
	}
	return t.conversation()
}

// claudeBlocks reads a message of Claude's site, where one reply holds its calls, their results and what followed.
func claudeBlocks(message gjson.Result) []chat.Message {
	role := map[bool]chat.Role{true: chat.User, false: chat.Assistant}[message.Get("sender").Str == "human"]
	all := []chat.Message{{Role: role}}
	for _, block := range message.Get("content").Array() {
		m, name := &all[len(all)-1], block.Get("name").Str
		m.Text, m.Reasoning = m.Text+block.Get("text").Str, m.Reasoning+block.Get("thinking").Str
		switch block.Get("type").Str {
		case "tool_use":
			m.Calls = append(m.Calls, chat.Call{ID: name, Name: name, Arguments: block.Get("input").Raw})
		case "tool_result":
			result, _ := anthropic.ReadResult(block) // a result of another shape stays empty
			result.CallID, result.Tool = name, name
			all = append(all, result, chat.Message{Role: role})
		}
	}
	if len(all) == 1 && isEmpty(all[0]) {
		all[0].Text = message.Get("text").Str
	}
	return all
}

func fromClaudeCode(lines []gjson.Result) (*Conversation, error) {
	t := &tree{}
	for _, line := range lines {
		t.id, t.title = cmp.Or(t.id, line.Get("sessionId").Str), cmp.Or(line.Get("customTitle").Str, line.Get("summary").Str, t.title)
		if !line.Get("uuid").Exists() || line.Get("isSidechain").Bool() {
			continue
		}
		var messages []chat.Message
		if !line.Get("isMeta").Bool() && !line.Get("isCompactSummary").Bool() {
			messages, _ = anthropic.ReadMessage(line.Get("message")) // a line of another kind only keeps the chain whole
		}
		t.follow(moment(line.Get("timestamp")), messages...) // in the file's order, since parallel calls fork its tree
		t.joinReplies()
	}
	return t.conversation()
}

// joinReplies makes one reply of the last two nodes if both are replies: Claude Code writes a line for each block.
func (t *tree) joinReplies() {
	if n := len(t.nodes); n > 1 && len(t.nodes[n-1].messages) == 1 && len(t.nodes[n-2].messages) == 1 {
		if a, b := &t.nodes[n-2].messages[0], t.nodes[n-1].messages[0]; a.Role == chat.Assistant && b.Role == chat.Assistant {
			a.Text, a.Reasoning, a.Calls = strings.TrimSpace(a.Text+"\n\n"+b.Text), a.Reasoning+b.Reasoning, append(a.Calls, b.Calls...)
			t.nodes = t.nodes[:n-1]
		}
	}
}

func fromOpenWebUI(v gjson.Result) (*Conversation, error) {
	if !v.Get("history.messages").IsObject() {
		return fromList(v, v.Get("messages").Array())
	}
	t := &tree{title: v.Get("title").Str, at: moment(v.Get("timestamp")), current: v.Get("history.currentId").Str, setup: chat.Setup{System: v.Get("params.system").Str}}
	for id, message := range v.Get("history.messages").ForEach {
		messages, err := openai.ReadMessage(message)
		if err != nil && message.Get("content").String() != "" { // an empty node only keeps the tree whole
			return nil, fmt.Errorf("its message %q cannot be read: %w", chat.Line(id.Str, 40), err)
		}
		t.nodes = append(t.nodes, node{id.Str, message.Get("parentId").Str, moment(message.Get("timestamp")), messages})
	}
	return t.conversation()
}

// fromLlama reads what llama.cpp's own page exports.
func fromLlama(about gjson.Result, list []gjson.Result) (*Conversation, error) {
	t := &tree{id: about.Get("id").String(), title: about.Get("name").Str, current: about.Get("currNode").String()}
	for _, message := range list {
		n := node{id: message.Get("id").String(), parent: message.Get("parent").String(), at: moment(message.Get("timestamp"))}
		for _, file := range message.Get("extra").Array() {
			attached := attachment.Message(file.Get("name").Str, file.Get("content").Str)
			if url := file.Get("base64Url").Str; url != "" {
				attached.Text, attached.Media = attached.Text+chat.MediaMark, []json.RawMessage{openai.Picture(url)}
			}
			n.messages = append(n.messages, attached)
		}
		if role, err := wire.ReadRole(message); err == nil {
			m := chat.Message{Role: role, Text: message.Get("content").Str, CallID: message.Get("toolCallId").Str}
			m.Reasoning, m.Calls = cmp.Or(message.Get("reasoningContent").Str, message.Get("thinking").Str), openai.ReadCalls(gjson.Parse(message.Get("toolCalls").String()))
			t.nodes = append(t.nodes, node{n.id, n.parent, n.at, append(n.messages, m)})
		} else if message.Get("content").Str != "" {
			return nil, fmt.Errorf("its message %q cannot be read: %w", chat.Line(n.id, 40), err)
		}
	}
	return t.conversation()
}

var shareGPTRoles = map[string]chat.Role{"human": chat.User, "gpt": chat.Assistant, "chatgpt": chat.Assistant, "bing": chat.Assistant, "bard": chat.Assistant, "function_call": chat.Assistant, "observation": chat.Tool}

func fromShareGPT(v gjson.Result) (*Conversation, error) {
	t := &tree{id: v.Get("id").String(), title: v.Get("title").Str, setup: chat.Setup{System: v.Get("system").Str}}
	for i, turn := range v.Get("conversations").Array() {
		from := strings.ToLower(turn.Get("from").Str)
		m := chat.Message{Role: cmp.Or(shareGPTRoles[from], wire.RoleNamed(from)), Text: turn.Get("value").String()}
		switch call := gjson.Parse(m.Text); {
		case m.Role == "":
			return nil, fmt.Errorf("its message %d is from %q, which is no known role", i+1, chat.Line(from, 40))
		case m.Role == chat.Tool:
			m.CallID = "call"
		case from == "function_call" && call.Get("name").Exists():
			m.Text, m.Calls = "", []chat.Call{{ID: "call", Name: call.Get("name").Str, Arguments: call.Get("arguments").String()}}
		}
		t.follow(time.Time{}, m)
	}
	return t.conversation()
}
