package openai

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// CustomInput is the one parameter of the function that stands for a custom tool.
const CustomInput = "input"

// Tool returns a tool, given the JSON of each member. It keeps their bytes, since stored hashes depend on them.
func Tool(name, description, parameters string) string {
	const shape = `{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`
	return fmt.Sprintf(shape, name, description, parameters)
}

// ToolList returns tools as one list, or nil if there are none.
func ToolList(tools []string) json.RawMessage {
	if len(tools) == 0 {
		return nil
	}
	return json.RawMessage("[" + strings.Join(tools, ",") + "]")
}

// FindTool returns the tool of a list that has the given name, or nil.
func FindTool(tools json.RawMessage, name string) json.RawMessage {
	for _, tool := range gjson.ParseBytes(tools).Array() {
		if tool.Get("function.name").Str == name {
			return json.RawMessage(tool.Raw)
		}
	}
	return nil
}
