package transfer

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

func fromLMStudio(v gjson.Result) (*Conversation, error) {
	t := &tree{id: v.Get("createdAt").String(), title: v.Get("name").Str, at: parseTime(v.Get("createdAt"))}
	prompt := v.Get(`perChatPredictionConfig.fields.#(key=="llm.prediction.systemPrompt").value`)
	t.setup.System = cmp.Or(prompt.Str, v.Get("systemPrompt").Str)
	t.omitEach(unsentMessage, v.Get("clientInput"))
	t.omitEach(hiddenMessage, v.Get("notes"))
	for _, message := range v.Get("messages").Array() {
		var versions []node
		for _, version := range message.Get("versions").Array() {
			versions = append(versions, node{messages: t.studioVersion(version)})
		}
		if versions == nil {
			t.omit(unknownPart)
		}
		t.fork(versions, int(message.Get("currentlySelected").Int()))
	}
	return t.conversation()
}

// studioVersion reads one version of a message: a single block of content, or a reply's steps.
func (t *tree) studioVersion(version gjson.Result) []chat.Message {
	role := wire.RoleNamed(version.Get("role").Str)
	if role == "" {
		t.omit(unknownPart)
		return nil
	}
	var all turn
	t.studioBlock(&all, role, version)
	for _, step := range version.Get("steps").Array() {
		switch step.Get("type").Str {
		case "contentBlock":
			t.studioBlock(&all, role, step)
		case "citationBlock":
			t.omit(citation)
		case "status", "toolStatus", "debugInfoBlock", "requestConfirmToolCall":
			t.omit(bookkeeping)
		default:
			t.omit(unknownPart)
		}
	}
	// A plugin may have rewritten a request for the model, as with passages from its files.
	sent := version.Get("preprocessed.content")
	if sent.Exists() && studioText(sent) != studioText(version.Get("content")) {
		t.omit(addedContext)
	}
	return all.messages()
}

// studioBlock adds a block's text, and then its calls or results.
func (t *tree) studioBlock(all *turn, role chat.Role, block gjson.Result) {
	content := block.Get("content")
	if text := studioText(content); block.Get("style.type").Str == "thinking" {
		all.think(text)
	} else if text != "" {
		all.add(chat.Message{Role: role, Text: text})
	}
	for _, part := range content.Array() {
		call := chat.Call{
			ID:        cmp.Or(part.Get("toolCallRequestId").Str, part.Get("callId").String()),
			Name:      part.Get("name").Str,
			Arguments: argumentsOf(part.Get("parameters")),
		}
		switch part.Get("type").Str {
		case "text":
		case "toolCallRequest":
			all.call(call)
		case "toolCallResult":
			all.answer(call, part.Get("content").String())
		case "file":
			t.omit(missingFile)
		default:
			t.omit(unknownPart)
		}
	}
}

// studioText returns the words of a block, which are kept in pieces. A structural piece is a tag of the template's.
func studioText(content gjson.Result) string {
	var text strings.Builder
	for _, part := range content.Array() {
		if !part.Get("isStructural").Bool() {
			text.WriteString(part.Get("text").Str)
		}
	}
	return text.String()
}
