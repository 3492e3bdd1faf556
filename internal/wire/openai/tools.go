package openai

import (
	"encoding/json"

	"github.com/tidwall/gjson"
)

// FindTool returns the tool of a list that has the given name, or nil.
func FindTool(tools json.RawMessage, name string) json.RawMessage {
	for _, tool := range gjson.ParseBytes(tools).Array() {
		if tool.Get("function.name").Str == name {
			return json.RawMessage(tool.Raw)
		}
	}
	return nil
}

// OnlyTool returns a list with only the named tool, or the whole list if it has none by that name.
func OnlyTool(tools json.RawMessage, name string) json.RawMessage {
	tool := FindTool(tools, name)
	if tool == nil {
		return tools
	}
	return json.RawMessage("[" + string(tool) + "]")
}
