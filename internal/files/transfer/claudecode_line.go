package transfer

import (
	"cmp"
	"errors"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/anthropic"
)

// claudeCodeMessages returns what a line says, or counts it as left out.
func (t *tree) claudeCodeMessages(line gjson.Result) []chat.Message {
	switch {
	case line.Get("attachment").IsObject():
		return t.claudeCodeAttachment(line.Get("attachment"))
	case !line.Get("message").Exists():
		t.omit(bookkeeping)
	case line.Get("isCompactSummary").Bool():
		t.omit(summary)
	case line.Get("isMeta").Bool():
		t.omit(addedContext)
	case line.Get("isApiErrorMessage").Bool():
		t.omit(errorNotice)
	default:
		return t.claudeCodeMessage(line.Get("message|@ugly"), line) // without its layout, as in argumentsOf
	}
	return nil
}

func (t *tree) claudeCodeMessage(message, about gjson.Result) []chat.Message {
	messages, err := anthropic.ReadMessage(message)
	if _, noted := errors.AsType[*wire.UnknownError](err); err != nil && !noted {
		t.omit(unknownPart)
		return nil
	}
	if isEmpty(messages[0]) && isSet(message.Get("content.0.signature")) {
		t.omit(encryptedReasoning)
		return nil
	}
	for i := range messages {
		messages[i] = typedOrNotice(messages[i], about)
	}
	return messages
}

func (t *tree) claudeCodeAttachment(attachment gjson.Result) []chat.Message {
	switch attachment.Get("type").Str {
	case "queued_command":
		return t.claudeCodeMessage(queuedMessage(attachment.Get("prompt")), attachment)
	case "file":
		file := attachment.Get("content.file")
		name := cmp.Or(attachment.Get("displayPath").Str, attachment.Get("filename").Str)
		url := "data:" + file.Get("type").Str + ";base64," + file.Get("base64").Str
		return t.attach(name, file.Get("content").Str, url)
	}
	t.omit(addedContext)
	return nil
}

// queuedMessage returns a queued prompt, which is a string or a list of blocks, as a message of the API.
func queuedMessage(prompt gjson.Result) gjson.Result {
	return gjson.Parse(`{"role":"user","content":` + cmp.Or(prompt.Raw, `""`) + `}`)
}

// typedOrNotice returns m as a notice if it has the user's role but is from a task or another agent.
func typedOrNotice(m chat.Message, about gjson.Result) chat.Message {
	const fromTask = "task-notification"
	from := cmp.Or(about.Get("origin.kind").Str, "human")
	isTask := about.Get("commandMode").Str == fromTask || strings.HasPrefix(m.Text, "<"+fromTask+">")
	if m.IsRequest() && (isTask || from != "human") {
		m.Tool = noticeTool
	}
	return m
}
