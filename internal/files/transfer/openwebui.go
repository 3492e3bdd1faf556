package transfer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

func fromOpenWebUI(v gjson.Result) (*Conversation, error) {
	t := &tree{
		title:   v.Get("title").Str,
		at:      parseTime(v.Get("timestamp")),
		current: v.Get("history.currentId").Str,
		setup:   chat.Setup{System: cmp.Or(v.Get("params.system").Str, v.Get("system").Str)},
	}
	all := v.Get("history.messages")
	if !all.IsObject() {
		all = v.Get("messages")
	}
	for id, message := range all.ForEach {
		messages, err := t.openWebUIMessage(message)
		if err != nil {
			return nil, fmt.Errorf("its message %s cannot be read: %w", wire.Quote(id.String()), err)
		}
		if at := parseTime(message.Get("timestamp")); all.IsArray() {
			t.follow(at, messages...)
		} else {
			t.nodes = append(t.nodes, node{id.Str, message.Get("parentId").Str, at, messages})
		}
	}
	return t.conversation()
}

func (t *tree) openWebUIMessage(message gjson.Result) ([]chat.Message, error) {
	read, err := openai.ReadMessage(message)
	if err != nil && message.Get("content").String() != "" {
		return nil, err
	} else if err != nil {
		read = []chat.Message{{Role: chat.Assistant}} // a reply that broke off may be saved without its role
	}
	t.omitEach(errorNotice, message.Get("error"))
	t.omitEach(citation, message.Get("sources"))
	t.omitEach(citation, message.Get("citations"))
	t.omitEach(unknownPart, message.Get("merged.content"))
	t.omitEach(unknownPart, message.Get("embeds"))
	files := t.openWebUIFiles(message.Get("files"))
	if read[0].Role == chat.Assistant {
		return append(t.openWebUIReply(read[0], message.Get("output")), files...), nil
	}
	return append(files, read...), nil
}

func (t *tree) openWebUIFiles(files gjson.Result) (attached []chat.Message) {
	for _, file := range files.Array() {
		name := cmp.Or(file.Get("name").Str, file.Get("file.filename").Str, file.Get("type").Str)
		text := cmp.Or(file.Get("file.data.content").Str, file.Get("content").Str, file.Get("data.content.md").Str)
		attached = append(attached, t.attach(name, text, file.Get("url").Str)...)
	}
	return attached
}

// openWebUIReply reads a reply from its output. Older versions have only its content, and some have the same in both.
func (t *tree) openWebUIReply(content chat.Message, output gjson.Result) []chat.Message {
	var reply turn
	for _, item := range output.Array() {
		t.openWebUIItem(&reply, item)
	}
	hasWords := func(m chat.Message) bool { return m.Role == chat.Assistant && m.Text != "" }
	if len(reply) == 0 {
		reply.think(content.Reasoning)
		reply.addDetailed(content.Text)
		reply.add(chat.Message{Role: chat.Assistant, Calls: content.Calls})
		t.leftOut.add(unknownPart, len(content.Media))
	} else if !slices.ContainsFunc(reply, hasWords) {
		reply.sayTrimmed(details.ReplaceAllString(content.Text, ""))
	}
	return reply.messages()
}

func (t *tree) openWebUIItem(reply *turn, item gjson.Result) {
	switch item.Get("type").Str {
	case "open_webui:code_interpreter":
		reply.runCode(item.Get("id").Str, item.Get("code").Str, item.Get("output").String())
	case "open_webui:context_compaction":
		t.omit(summary)
	default:
		t.omitEach(missingFile, item.Get("files"))
		reply.add(t.readItem(item))
	}
}
