package transcript

import (
	"github.com/tidwall/gjson"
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
