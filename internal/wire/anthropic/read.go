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
// first.
func ReadMessage(message gjson.Result) ([]chat.Message, error) {
	role, err := wire.ReadRole(message)
	if err != nil {
		return nil, err
	}
	b := blocks{message: chat.Message{Role: role}}
	err = wire.ReadContent(&b.message, message.Get("content"), b.read)
	messages := b.before
	if b.message.Text != "" || len(messages) == 0 {
		messages = append(messages, b.message)
	}
	return messages, cmp.Or(err, b.err)
}

// blocks gathers the blocks of one message that are not text.
type blocks struct {
	message chat.Message
	before  []chat.Message // its tool results and documents
	err     error
}

// read takes one block, and returns it as media if it is a picture.
func (b *blocks) read(block gjson.Result) json.RawMessage {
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
		b.err = cmp.Or(b.err, err)
	case "document":
		b.readDocument(block.Get("source"))
	}
	return readPicture(block)
}

func (b *blocks) readDocument(source gjson.Result) {
	if source.Get("type").Str != "text" {
		kind := source.Get("media_type").Str
		b.err = fmt.Errorf("it holds a document of the type %q, which the engine cannot read; send its text", kind)
		return
	}
	b.before = append(b.before, chat.Message{Role: chat.User, Tool: "document", Text: source.Get("data").Str})
}

// ReadResult reads a tool_result block. With an error, the result has all but its content.
func ReadResult(block gjson.Result) (chat.Message, error) {
	result := chat.Message{Role: chat.Tool, CallID: block.Get("tool_use_id").Str, Failed: block.Get("is_error").Bool()}
	err := wire.ReadContent(&result, block.Get("content"), readPicture)
	return result, err
}

func readPicture(block gjson.Result) json.RawMessage {
	if block.Get("type").Str != "image" {
		return nil
	}
	source := block.Get("source")
	if url := source.Get("url").Str; url != "" {
		return openai.Picture(url)
	}
	return openai.Picture("data:" + source.Get("media_type").Str + ";base64," + source.Get("data").Str)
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

// ReadSetup reads the system prompt and the tools of a request. Tools that Anthropic's own servers would run have no
// schema, and are left out.
func ReadSetup(system, tools gjson.Result) (chat.Setup, error) {
	var prompt chat.Message
	noMedia := func(gjson.Result) json.RawMessage { return nil }
	if err := wire.ReadContent(&prompt, system, noMedia); err != nil {
		return chat.Setup{}, fmt.Errorf("system cannot be read: %w", err)
	}
	return chat.Setup{System: prompt.Text, Tools: readTools(tools)}, nil
}

// readTools returns tools in OpenAI's shape. It copies the client's bytes, since stored hashes depend on them.
func readTools(tools gjson.Result) json.RawMessage {
	const shape = `{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`
	var list []string
	for _, tool := range tools.Array() {
		schema := tool.Get("input_schema")
		if !schema.IsObject() {
			continue
		}
		name := cmp.Or(tool.Get("name").Raw, `""`)
		description := cmp.Or(tool.Get("description").Raw, `""`)
		list = append(list, fmt.Sprintf(shape, name, description, schema.Raw))
	}
	if list == nil {
		return nil
	}
	return json.RawMessage("[" + strings.Join(list, ",") + "]")
}
