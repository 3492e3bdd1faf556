package responses

import (
	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

// readMembers are those that are read of the usual types of item, besides the type, the id and the status.
var readMembers = map[string][]string{
	"message":                 {"role", "content"},
	"reasoning":               {"content", "summary"},
	"function_call":           {"call_id", "name", "namespace", "arguments"},
	"custom_tool_call":        {"call_id", "name", "namespace", "input"},
	"function_call_output":    {"call_id", "name", "namespace", "output"},
	"custom_tool_call_output": {"call_id", "name", "namespace", "output"},
}

// Unread names what ReadGroup leaves out of a group.
func Unread(group gjson.Result) (names []string) {
	if !group.IsArray() {
		return nil // it is a stored message
	}
	for _, item := range group.Array() {
		read, isUsual := readMembers[kindOf(item)]
		if !isUsual {
			continue
		}
		names = append(names, wire.Unread("input", item, append([]string{"type", "id", "status"}, read...)...)...)
		if item.Get("status").Str == incomplete {
			names = append(names, "input.status")
		}
		for _, part := range append(item.Get("content").Array(), item.Get("output").Array()...) {
			names = append(names, unreadPart(part)...)
		}
	}
	return names
}

func unreadPart(part gjson.Result) []string {
	read := []string{"type", "text", "refusal", "image_url", "file_data", "filename", "input_audio"}
	if part.Get("image_url").Str != "" {
		read = append(read, "detail")
	}
	return wire.Unread("content", part, read...)
}
