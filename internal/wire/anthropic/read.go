// Package anthropic reads and writes the JSON of Anthropic's Messages API.
package anthropic

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// ReadMessage is the wire.ReadFunc of this API. Tool results and documents become messages of their own, and come
// first. With a wire.UnknownError the messages are whole, and have a note for the unknown block.
func ReadMessage(message gjson.Result) ([]chat.Message, error) {
	role, err := wire.ReadRole(message)
	if err != nil {
		return nil, err
	}
	b := blocks{message: chat.Message{Role: role}}
	err = wire.ReadContent(&b.message, message.Get("content"), b.read)
	messages := b.before
	if b.message.Text != "" || b.message.Calls != nil || len(messages) == 0 {
		messages = append(messages, b.message)
	}
	return messages, cmp.Or(err, b.content.err)
}

// blocks gathers the blocks of one message that are not text.
type blocks struct {
	message chat.Message
	before  []chat.Message // its tool results and documents
	content content
}

// read takes one block, and returns what stands for it in the message's text.
func (b *blocks) read(block gjson.Result) wire.Part {
	switch block.Get("type").Str {
	case "thinking":
		b.message.Reasoning += block.Get("thinking").Str
	case "tool_use":
		b.message.Calls = append(b.message.Calls, chat.Call{
			ID:        block.Get("id").Str,
			Name:      block.Get("name").Str,
			Arguments: strings.Clone(cmp.Or(block.Get("input").Raw, "{}")),
		})
	case "tool_result":
		result, err := ReadResult(block)
		b.before = append(b.before, result)
		b.content.fail(err)
	case "document":
		part := b.content.document(block)
		b.before = append(b.before, chat.Message{Role: chat.User, Tool: "document", Text: part.Text, Media: part.Media})
	default:
		return b.content.read(block)
	}
	return wire.Part{}
}

// ReadResult reads a tool_result block. With an error, the result has all that could be read.
func ReadResult(block gjson.Result) (chat.Message, error) {
	result := chat.Message{Role: chat.Tool, CallID: block.Get("tool_use_id").Str}
	result.Failed = block.Get("is_error").Bool() || block.Get("status").Str == "failed"
	var c content
	c.readInto(&result, block.Get("content"))
	return result, c.err
}

// Recognise reports whether a message holds a block that only this API has.
func Recognise(message gjson.Result) bool {
	for _, kind := range message.Get("content.#.type").Array() {
		switch kind.Str {
		case "tool_use", "tool_result", "thinking", "image", "document":
			return true
		}
	}
	return false
}

// ReadSetup reads the system prompt and the tools of a request. With an error, the setup has all that could be read.
func ReadSetup(system, tools gjson.Result) (chat.Setup, error) {
	var prompt chat.Message
	var c content
	c.readInto(&prompt, system)
	text := prompt.Text
	if prompt.Media != nil {
		text = wire.WithoutMedia(text)
	}
	setup := chat.Setup{System: text, Tools: readTools(tools)}
	if c.err != nil {
		return setup, fmt.Errorf("system cannot be read: %w", c.err)
	}
	return setup, nil
}

// readTools returns tools in OpenAI's shape, but for those that LeftOut names.
func readTools(tools gjson.Result) json.RawMessage {
	var list []string
	for _, tool := range tools.Array() {
		schema := tool.Get("input_schema")
		if !schema.IsObject() {
			continue
		}
		function := openai.Tool(cmp.Or(tool.Get("name").Raw, `""`), description(tool), schema.Raw)
		if tool.Get("defer_loading").Bool() {
			function = openai.Deferred(function)
		}
		list = append(list, function)
	}
	return openai.ToolList(list)
}

// LeftOut names the tools that have no schema: Anthropic's own models know them, or its servers would run them.
func LeftOut(tools gjson.Result) (names []string) {
	for _, tool := range tools.Array() {
		if !tool.Get("input_schema").IsObject() {
			names = append(names, cmp.Or(tool.Get("name").Str, tool.Get("type").Str, "tool"))
		}
	}
	return names
}

// description returns a tool's as JSON, with the examples that other APIs have no member for.
func description(tool gjson.Result) string {
	text, examples := tool.Get("description"), tool.Get("input_examples")
	if wire.IsIdle(examples) {
		return cmp.Or(text.Raw, `""`)
	}
	return wire.Plain(text.Str + "\nExamples of its input: " + examples.Get("@ugly").Raw)
}
