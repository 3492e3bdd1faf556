package anthropic

import (
	"slices"

	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

// What an engine of another API does not get.

// readMembers are those that are read of each type of block. Any other block becomes a note with all its members.
var readMembers = map[string][]string{
	"text":          {"type", "text"},
	"image":         {"type", "source"},
	"document":      {"type", "source", "title", "context"},
	"search_result": {"type", "source", "title", "content"},
	"thinking":      {"type", "thinking", "signature"},
	"tool_use":      {"type", "id", "name", "input", "caller"},
	"tool_result":   {"type", "tool_use_id", "content", "is_error", "status"},
}

var readOfTool = []string{"type", "name", "description", "input_schema", "input_examples", "defer_loading"}

// Unread names what ReadMessage leaves out of a message.
func Unread(message gjson.Result) []string {
	return append(wire.Unread("messages", message, "role", "content"), unreadBlocks(message.Get("content"), 0)...)
}

func unreadBlocks(content gjson.Result, depth int) (names []string) {
	if !content.IsArray() || depth == maxNesting {
		return nil
	}
	for _, block := range content.Array() {
		names = append(names, unreadBlock(block, depth)...)
	}
	return names
}

func unreadBlock(block gjson.Result, depth int) []string {
	read, isRead := readMembers[kindOf(block)]
	if !isRead {
		return nil
	}
	inner := unreadBlocks(block.Get("content"), depth+1)
	return slices.Concat(wire.Unread("content", block, read...), unreadValues(block), inner)
}

// unreadValues names the members of a block that are read, but not with the value that they have.
func unreadValues(block gjson.Result) []string {
	switch kind := kindOf(block); {
	case kind == "tool_result" && block.Get("status").Str == "running":
		return []string{"content.status"}
	case kind == "tool_use" && !isDirect(block):
		return []string{"content.caller"}
	case isElsewhere(block):
		return []string{"content.source"}
	}
	return nil
}

// isElsewhere reports whether a block only refers to a file, which the service alone would fetch.
func isElsewhere(block gjson.Result) bool {
	source := block.Get("source.type").Str
	return source == "file" || source == "url" && kindOf(block) == "document"
}

// UnreadSetup names what ReadSetup leaves out.
func UnreadSetup(system, tools gjson.Result) []string {
	names := append(LeftOut(tools), unreadBlocks(system, 0)...)
	if system.Get(`#(source.type)`).Exists() {
		names = append(names, "media")
	}
	for _, tool := range tools.Array() {
		if tool.Get("input_schema").IsObject() {
			names = append(names, wire.Unread("tools", tool, readOfTool...)...)
		}
	}
	return names
}
