package openai

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// CustomInput is the one parameter of the function that stands for a custom tool.
const CustomInput = "input"

// Tool returns a tool, given the JSON of each member. It keeps their bytes, since stored hashes depend on them.
func Tool(name, description, parameters string) string {
	const shape = `{"type":"function","function":{"name":%s,"description":%s,"parameters":%s}}`
	return fmt.Sprintf(shape, name, description, parameters)
}

// deferredMark is the member by which a client keeps a tool out of the prompt until a search has found it.
const deferredMark = "defer_loading"

// Deferred returns a tool with that mark.
func Deferred(tool string) string {
	tool, _ = sjson.Set(tool, deferredMark, true) // the path is valid
	return tool
}

// NoneDeferred returns a list of tools without those marks.
func NoneDeferred(tools json.RawMessage) json.RawMessage {
	if !bytes.Contains(tools, []byte(deferredMark)) {
		return tools
	}
	var list []string
	for _, tool := range gjson.ParseBytes(tools).Array() {
		text, _ := sjson.Delete(tool.Raw, deferredMark) // the paths are valid
		text, _ = sjson.Delete(text, "function."+deferredMark)
		list = append(list, text)
	}
	return ToolList(list)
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
