package transfer

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// isPi reports whether lines are pi's. Those of llama.cpp's page have the same types, but no parentId and no folder.
func isPi(lines []gjson.Result) bool {
	first := lines[0]
	return first.Get("type").Str == "session" && first.Get("cwd").Exists() || first.Get("parentId").Exists()
}

func fromPi(lines []gjson.Result) (*Conversation, error) {
	t := &tree{}
	if header := lines[0]; header.Get("type").Str == "session" {
		t.id, t.at = header.Get("id").Str, parseTime(header.Get("timestamp"))
		lines = lines[1:]
	}
	nodes := map[string]string{} // by the id of a line
	for _, line := range lines {
		// The first version names no parents, and a damaged line takes one with it. Both go on from the line before.
		if parent := line.Get("parentId"); parent.Raw == "null" || parent.Str != "" && nodes[parent.Str] != "" {
			t.current = nodes[parent.Str]
		}
		t.extend(parseTime(line.Get("timestamp")), t.piLine(line)...)
		if id := line.Get("id").Str; id != "" {
			nodes[id] = t.current
		}
	}
	return t.conversation()
}

func (t *tree) piLine(line gjson.Result) []chat.Message {
	switch line.Get("type").Str {
	case "message":
		return t.piMessage(line.Get("message"))
	case "custom_message":
		return t.piExtension(line)
	case "session_info":
		t.title = line.Get("name").Str
	case "compaction", "branch_summary":
		t.omit(summary)
	default:
		t.omit(bookkeeping)
	}
	return nil
}

func (t *tree) piMessage(message gjson.Result) []chat.Message {
	m := chat.Message{Role: chat.User}
	switch message.Get("role").Str {
	case "user":
	case "assistant":
		return []chat.Message{t.piReply(message)}
	case "toolResult":
		m = chat.Message{Role: chat.Tool, CallID: message.Get("toolCallId").Str, Tool: message.Get("toolName").Str}
		m.Failed = message.Get("isError").Bool()
	case "bashExecution": // a command that the user ran
		m.Tool = "bash"
		m.Text = "$ " + message.Get("command").Str + "\n" + message.Get("output").Str
		return []chat.Message{m}
	case "custom", "hookMessage":
		return t.piExtension(message)
	case "system":
		t.omit(addedContext)
		t.omitEach(toolDefinition, message.Get("toolsAdded"))
		return nil
	default:
		t.omit(unknownPart)
		return nil
	}
	t.readContent(&m, message.Get("content"))
	return []chat.Message{m}
}

// piExtension reads what an extension told the model.
func (t *tree) piExtension(message gjson.Result) []chat.Message {
	if !message.Get("display").Bool() {
		t.omit(hiddenMessage)
		return nil
	}
	m := chat.Message{Role: chat.User, Tool: noticeTool}
	t.readContent(&m, message.Get("content"))
	return []chat.Message{m}
}

var piEndings = map[string]chat.Ending{"aborted": chat.Stopped, "length": chat.Cut, "error": chat.Broken}

func (t *tree) piReply(message gjson.Result) chat.Message {
	m := chat.Message{Role: chat.Assistant, Ending: piEndings[message.Get("stopReason").Str]}
	if m.Ending == chat.Broken {
		t.omit(errorNotice)
	}
	var thoughts []string
	err := wire.ReadContent(&m, message.Get("content"), func(part gjson.Result) wire.Part {
		switch kind, thought := part.Get("type").Str, part.Get("thinking").Str; {
		case kind == "toolCall":
			arguments := cmp.Or(argumentsOf(part.Get("arguments")), "{}")
			m.Calls = append(m.Calls, chat.Call{ID: part.Get("id").Str, Name: part.Get("name").Str, Arguments: arguments})
		case kind != "thinking":
			t.omit(unknownPart)
		case thought == "" || part.Get("redacted").Bool():
			t.omitEach(encryptedReasoning, part.Get("thinkingSignature"))
		default:
			thoughts = append(thoughts, thought)
		}
		return wire.Part{}
	})
	if err != nil {
		t.omit(unknownPart)
	}
	m.Reasoning = strings.Join(thoughts, "\n\n")
	return m
}
