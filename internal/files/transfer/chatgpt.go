package transfer

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/text/chatgpt"
	"precis/internal/wire"
)

func fromChatGPT(v gjson.Result) (*Conversation, error) {
	t := &tree{
		id:      cmp.Or(v.Get("conversation_id").Str, v.Get("id").Str),
		title:   v.Get("title").Str,
		at:      parseTime(v.Get("create_time")),
		current: v.Get("current_node").Str,

		archived: v.Get("is_archived").Bool(),
		shown:    map[string]string{},
	}
	for id, n := range v.Get("mapping").ForEach {
		message := n.Get("message")
		at := parseTime(message.Get("create_time"))
		t.nodes = append(t.nodes, node{id.Str, n.Get("parent").Str, at, t.chatGPTMessage(message)})
	}
	return t.conversation()
}

func (t *tree) chatGPTMessage(message gjson.Result) []chat.Message {
	m := chat.Message{Role: wire.RoleNamed(message.Get("author.role").Str)}
	switch {
	case !message.IsObject(): // the root
		return nil
	case message.Get("metadata.is_visually_hidden_from_conversation").Bool():
		t.omit(hiddenMessage)
		return nil
	case m.Role == "":
		t.omit(unknownPart)
		return nil
	}
	content := message.Get("content")
	m.Text = t.chatGPTText(content)
	for _, thought := range content.Get("thoughts.#.content").Array() {
		m.Reasoning += thought.Str + "\n"
	}
	t.omitChatGPTFiles(message.Get("metadata"))
	if m.Role != chat.User {
		t.replaceChatGPTMarks(m.Text, message.Get("metadata"))
	}
	if recipient := message.Get("recipient").Str; m.Role == chat.Assistant && recipient != "all" && recipient != "" {
		arguments, _ := json.Marshal(map[string]string{"input": m.Text}) // plain data
		m.Text = ""
		m.Calls = []chat.Call{{ID: recipient, Name: recipient, Arguments: string(arguments)}}
	} else if m.Role == chat.Tool {
		m.Tool = message.Get("author.name").Str
		m.CallID = m.Tool
	}
	if m.Text+m.Reasoning == "" && t.omitChatGPTContent(content) && isEmpty(m) {
		return nil
	}
	return []chat.Message{m}
}

func (t *tree) chatGPTText(content gjson.Result) string {
	var texts []string
	for _, part := range content.Get("parts").Array() {
		text := cmp.Or(part.Str, part.Get("text").Str)
		if text == "" && part.IsObject() {
			text = "[A picture or sound that the export does not hold]"
			t.omit(missingFile)
		}
		texts = append(texts, text)
	}
	return cmp.Or(strings.Join(texts, "\n"), content.Get("text").Str, content.Get("result").Str)
}

// omitChatGPTContent counts content in which no text was found, unless it is of a type that is known to be text.
func (t *tree) omitChatGPTContent(content gjson.Result) (counted bool) {
	switch content.Get("content_type").Str {
	case "", "text", "multimodal_text", "code", "thoughts", "execution_output", "tether_browsing_display":
		return false
	case "user_editable_context", "model_editable_context":
		t.omit(addedContext)
	case "reasoning_recap": // how long the model thought
		t.omit(bookkeeping)
	default:
		t.omit(unknownPart)
	}
	return true
}

func (t *tree) omitChatGPTFiles(metadata gjson.Result) {
	for _, file := range metadata.Get("attachments").Array() {
		isPicture := file.Get("width").Int() > 0 || strings.HasPrefix(file.Get("mime_type").Str, "image/")
		if !isPicture { // which is a part of the content too, and counted there
			t.omit(missingFile)
		}
	}
}

// replaceChatGPTMarks notes how a text reads with its names and sources in place, and counts the sources that are lost.
func (t *tree) replaceChatGPTMarks(text string, metadata gjson.Result) {
	shownAs := map[string]string{}
	references, placed := metadata.Get("content_references").Array(), 0
	for _, reference := range references {
		if words := reference.Get("alt").Str; words != "" {
			shownAs[reference.Get("matched_text").Str] = words
			placed++
		}
	}
	t.leftOut.add(citation, max(max(len(references), len(metadata.Get("citations").Array()))-placed, 0))
	if shown := chatgpt.Shown(text, shownAs); shown != text {
		t.shown[text] = shown
	}
}
