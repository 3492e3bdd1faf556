package transcript

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// Anthropic reads one message of a Messages request. Its tool results become messages of their own, and come first.
func Anthropic(message gjson.Result) ([]chat.Message, error) {
	role, err := roleOf(message)
	if err != nil {
		return nil, err
	}
	var results []chat.Message
	m := chat.Message{Role: role}
	failed := readContent(&m, message.Get("content"), func(block gjson.Result) json.RawMessage {
		switch block.Get("type").Str {
		case "thinking":
			m.Reasoning += block.Get("thinking").Str
		case "tool_use":
			m.Calls = append(m.Calls, chat.Call{ID: block.Get("id").Str, Name: block.Get("name").Str, Arguments: strings.Clone(cmp.Or(block.Get("input").Raw, "{}"))})
		case "tool_result":
			result := chat.Message{Role: chat.Tool, CallID: block.Get("tool_use_id").Str, Failed: block.Get("is_error").Bool()}
			err = cmp.Or(err, readContent(&result, block.Get("content"), anthropicMedia))
			results = append(results, result)
		case "document":
			if source := block.Get("source"); source.Get("type").Str == "text" {
				results = append(results, chat.Message{Role: chat.User, Tool: "document", Text: source.Get("data").Str})
			} else {
				err = fmt.Errorf("it holds a document of the type %q, which the engine cannot read; send its text", source.Get("media_type").Str)
			}
		}
		return anthropicMedia(block)
	})
	if m.Text != "" || len(results) == 0 {
		results = append(results, m)
	}
	return results, cmp.Or(failed, err)
}

func anthropicMedia(block gjson.Result) json.RawMessage {
	if block.Get("type").Str != "image" {
		return nil
	}
	source := block.Get("source")
	return Picture(cmp.Or(source.Get("url").Str, "data:"+source.Get("media_type").Str+";base64,"+source.Get("data").Str))
}

// Picture returns the content part for the picture at url, which may be a data URL.
func Picture(url string) json.RawMessage {
	part, _ := json.Marshal(map[string]any{"type": "image_url", "image_url": map[string]string{"url": url}}) // plain data
	return part
}

// AnthropicSetup reads the system prompt and the tools of a Messages request. Tools that Anthropic's own servers
// would run have no schema, and are left out.
func AnthropicSetup(system, tools gjson.Result) (chat.Setup, error) {
	var prompt chat.Message
	if err := readContent(&prompt, system, func(gjson.Result) json.RawMessage { return nil }); err != nil {
		return chat.Setup{}, fmt.Errorf("system cannot be read: %w", err)
	}
	var schemas []string
	for _, tool := range tools.Array() {
		if schema := tool.Get("input_schema"); schema.IsObject() {
			schemas = append(schemas, fmt.Sprintf(`{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`,
				cmp.Or(tool.Get("name").Raw, `""`), cmp.Or(tool.Get("description").Raw, `""`), schema.Raw))
		}
	}
	setup := chat.Setup{System: prompt.Text}
	if schemas != nil {
		setup.Tools = json.RawMessage("[" + strings.Join(schemas, ",") + "]")
	}
	return setup, nil
}
