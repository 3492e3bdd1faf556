package transfer

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// libreChatTree is the member under which LibreChat writes each message inside the one before it.
const libreChatTree = "messagesTree"

// libreMessage is decoded in one pass, since a search for a member would read all later messages again for each.
type libreMessage struct {
	ID          string          `json:"messageId"`
	Parent      string          `json:"parentMessageId"`
	ByUser      bool            `json:"isCreatedByUser"`
	Text        string          `json:"text"`
	Unfinished  bool            `json:"unfinished"`
	Error       bool            `json:"error"`
	Created     json.RawMessage `json:"createdAt"`
	Content     json.RawMessage `json:"content"`
	Files       json.RawMessage `json:"files"`
	Attachments json.RawMessage `json:"attachments"` // what tools made
	Children    []libreMessage  `json:"children"`
}

func fromLibreChat(v gjson.Result) (*Conversation, error) {
	t := &tree{id: v.Get("conversationId").Str, title: v.Get("title").Str}
	t.setup.System = cmp.Or(v.Get("options.promptPrefix").Str, v.Get("options.system").Str)
	var messages []libreMessage
	if err := json.Unmarshal([]byte(cmp.Or(v.Get(libreChatTree).Raw, v.Get("messages").Raw)), &messages); err != nil {
		return nil, fmt.Errorf("its messages are not as LibreChat writes them (%w); export it again as JSON", err)
	}
	t.addLibreMessages("", messages)
	return t.conversation()
}

func (t *tree) addLibreMessages(parent string, messages []libreMessage) {
	for i := range messages {
		message := &messages[i]
		at := parseTime(gjson.ParseBytes(message.Created))
		t.nodes = append(t.nodes, node{message.ID, cmp.Or(parent, message.Parent), at, t.libreMessage(message)})
		t.addLibreMessages(message.ID, message.Children)
	}
}

func (t *tree) libreMessage(message *libreMessage) []chat.Message {
	if message.Error && !message.ByUser { // its text is the error's
		t.omit(errorNotice)
		return nil
	}
	var all turn
	for _, file := range gjson.ParseBytes(message.Files).Array() {
		all = append(all, t.attach(file.Get("filename").Str, file.Get("text").Str, file.Get("filepath").Str)...)
	}
	t.omitEach(missingFile, gjson.ParseBytes(message.Attachments))
	role := chat.Assistant
	if message.ByUser {
		role = chat.User
	}
	content := gjson.ParseBytes(message.Content)
	for _, part := range content.Array() {
		t.librePart(&all, role, part)
	}
	if !content.Get(`#(type=="text")`).Exists() { // else the text only repeats those parts
		all.add(chat.Message{Role: role, Text: message.Text})
	}
	if last := len(all) - 1; message.Unfinished && last >= 0 && all[last].Role == chat.Assistant {
		all[last].Ending = chat.Stopped
	}
	return all.messages()
}

func (t *tree) librePart(all *turn, role chat.Role, part gjson.Result) {
	kind := part.Get("type").Str
	value := part.Get(gjson.Escape(kind)) // a part has its value under the name of its type
	text := cmp.Or(value.Str, value.Get("value").Str)
	switch kind {
	case "text":
		all.add(chat.Message{Role: role, Text: text})
	case "think":
		all.think(text)
	case "tool_call":
		all.addLibreCall(value)
	case "image_file", "image_url":
		*all = append(*all, t.attach("image", "", value.Get("url").Str)...)
	case "error":
		t.omit(errorNotice)
	case "summary":
		t.omit(summary)
	case "agent_update":
		t.omit(bookkeeping)
	default:
		t.omitEach(unknownPart, part)
	}
}

// addLibreCall adds a call and its result. Those of OpenAI's assistants lie under the name of their type.
func (t *turn) addLibreCall(v gjson.Result) {
	id, kind := v.Get("id").Str, v.Get("type").Str
	if inner := v.Get(gjson.Escape(kind)); inner.IsObject() {
		v = inner
	}
	call := chat.Call{Name: cmp.Or(v.Get("name").Str, kind)}
	call.ID = cmp.Or(id, call.Name)
	call.Arguments = cmp.Or(argumentsOf(v.Get("args")), argumentsOf(v.Get("arguments")))
	if input := v.Get("input"); input.Exists() {
		call.Arguments = `{"input":` + input.Raw + `}`
	}
	t.call(call)
	if output := cmp.Or(v.Get("output").Raw, v.Get("outputs").Raw, "null"); output != "null" {
		t.answer(call, unwrapped(output))
	}
}
