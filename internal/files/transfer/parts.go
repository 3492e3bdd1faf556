package transfer

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
	"precis/internal/wire/responses"
)

// turn gathers messages from a program that keeps the reasoning, the words and the calls of a reply apart.
type turn []chat.Message

// add appends m, or makes it a part of the reply before it.
func (t *turn) add(m chat.Message) {
	if last := len(*t) - 1; last >= 0 && continues((*t)[last], m) {
		join(&(*t)[last], m)
	} else if !isEmpty(m) {
		*t = append(*t, m)
	}
}

func (t *turn) say(text string)   { t.add(chat.Message{Role: chat.Assistant, Text: text}) }
func (t *turn) think(text string) { t.add(chat.Message{Role: chat.Assistant, Reasoning: text}) }

func (t *turn) call(call chat.Call) {
	call.Arguments = cmp.Or(call.Arguments, "{}")
	t.add(chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}})
}

func (t *turn) answer(call chat.Call, text string) {
	t.add(chat.Message{Role: chat.Tool, CallID: call.ID, Tool: call.Name, Text: text})
}

// messages returns what was gathered. Nothing gives an empty message, so that the report counts it.
func (t *turn) messages() []chat.Message {
	if len(*t) == 0 {
		return []chat.Message{{Role: chat.Assistant}}
	}
	return *t
}

// continues reports whether more is the next part of reply. A reply has its reasoning, then its words, then its calls.
func continues(reply, more chat.Message) bool {
	if reply.Role != chat.Assistant || more.Role != chat.Assistant {
		return false
	}
	return hasOnlyCalls(more) || reply.Text == "" && reply.Calls == nil && len(reply.Reasoning) < maxJoined
}

// maxJoined is the size in bytes past which a reply takes no more text, since every join copies it.
const maxJoined = 256 << 10

func hasOnlyCalls(m chat.Message) bool { return strings.TrimSpace(m.Text+m.Reasoning) == "" }

func join(reply *chat.Message, more chat.Message) {
	reply.Text = paragraphs(reply.Text, more.Text)
	reply.Reasoning = paragraphs(reply.Reasoning, more.Reasoning)
	reply.Calls = append(reply.Calls, more.Calls...)
	reply.Media = append(reply.Media, more.Media...)
}

func paragraphs(first, second string) string {
	if strings.TrimSpace(second) == "" {
		return first
	} else if first == "" {
		return second
	}
	return first + "\n\n" + second
}

// noticeTool marks what a program told its model in the user's role, such as that a task has ended.
// That makes it an observation, which is never taken for the user's own words.
const noticeTool = "notice"

// argumentsOf returns a call's arguments, be they text or JSON. JSON loses its layout, so that a file is the same
// conversation after it has been pretty-printed.
func argumentsOf(value gjson.Result) string {
	if value.Type == gjson.JSON {
		return value.Get("@ugly").Raw
	}
	return value.String()
}

// isInline reports whether url holds its file, and does not only say where the other program keeps it.
func isInline(url string) bool { return strings.HasPrefix(url, "data:") }

// attach returns the message for an attached file that the export holds as text or as a picture, and else counts it.
func (t *tree) attach(name, text, url string) []chat.Message {
	attached := chat.Attached(cmp.Or(name, "file"), text)
	switch {
	case text != "":
	case strings.HasPrefix(url, "data:image/"):
		attached.Text += chat.MediaMark
		attached.Media = []json.RawMessage{openai.Picture(url)}
	default:
		t.omit(missingFile)
		return nil
	}
	return []chat.Message{attached}
}

// readContent sets m's text and pictures from a string, a part or a list of parts, and counts the other parts.
func (t *tree) readContent(m *chat.Message, content gjson.Result) {
	if content.IsObject() {
		content = gjson.Parse("[" + content.Raw + "]")
	}
	_ = wire.ReadContent(m, content, t.readPicture) // only an object is an error
}

func (t *tree) readPicture(part gjson.Result) wire.Part {
	url := cmp.Or(part.Get("image_url").Str, part.Get("image_url.url").Str)
	if data := part.Get("data").Str; data != "" {
		url = "data:" + part.Get("mimeType").Str + ";base64," + data
	}
	switch kind := part.Get("type").Str; {
	case !strings.Contains(kind, "image"):
		t.omit(unknownPart)
	case !isInline(url):
		t.omit(missingFile)
	default:
		return wire.Medium(openai.Picture(url))
	}
	return wire.Part{}
}

// readItem reads an item of OpenAI's Responses API. One of an unknown type is counted, and gives an empty message.
// Content is read here, since the API's reader refuses a whole message for one part that it does not know.
func (t *tree) readItem(item gjson.Result) (m chat.Message) {
	switch item.Get("type").Str {
	case "message":
		m.Role = cmp.Or(wire.RoleNamed(item.Get("role").Str), chat.Assistant)
		t.readContent(&m, item.Get("content"))
		return m
	case "function_call_output", "custom_tool_call_output":
		m = chat.Message{Role: chat.Tool, CallID: item.Get("call_id").Str, Failed: item.Get("status").Str == "failed"}
		t.readContent(&m, item.Get("output"))
		return m
	case "reasoning":
		if !item.Get("content.0").Exists() {
			t.omitEach(encryptedReasoning, item.Get("encrypted_content"))
		}
	case "image_generation_call":
		t.omitEach(unknownPart, item.Get("result")) // a picture, for which a reply has no place
	}
	messages, err := responses.ReadGroup(gjson.Parse("[" + item.Raw + "]"))
	if err != nil {
		t.omit(unknownPart)
		return m
	}
	return messages[0]
}
