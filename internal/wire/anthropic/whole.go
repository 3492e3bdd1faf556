package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// ReadWhole is ReadMessage for messages that may go back to the service. What ours cannot hold, such as a thought's
// signature or a call that the service itself ran, is kept in their Blocks.
func ReadWhole(message gjson.Result) ([]chat.Message, error) {
	messages, err := ReadMessage(message)
	content := blocksOf(message.Get("content"))
	results, documents, words := sortBlocks(content)
	for i := range messages {
		switch m := &messages[i]; {
		case m.Role == chat.Tool && len(results) > 0:
			m.Blocks, results = unlessPlain(results[:1]), results[1:]
		case m.IsObservation() && len(documents) > 0:
			m.Blocks, documents = unlessPlain(documents[:1]), documents[1:]
		case m.Role == chat.Assistant:
			m.Blocks = list(toKeep(content))
		case m.Role == chat.System:
			m.Blocks = list(content)
		default:
			m.Blocks = unlessPlain(words)
		}
	}
	if len(messages) > 0 {
		messages[0].Members = otherMembers(message)
	}
	return messages, err
}

// toKeep returns a reply's thoughts if the rest can be written again from our message, and else all its blocks.
func toKeep(content []gjson.Result) []gjson.Result {
	content = slices.DeleteFunc(content, isUnsigned)
	thoughts := 0
	for thoughts < len(content) && isThought(content[thoughts]) {
		thoughts++
	}
	for i, block := range content[thoughts:] {
		isInPlace := kindOf(block) == "tool_use" || kindOf(block) == "text" && i == 0
		if !isInPlace || !isPlain(block) {
			return content
		}
	}
	return content[:thoughts]
}

// SplitBlocks returns a reply's Blocks without those of some of its calls, and then those.
func SplitBlocks(blocks json.RawMessage, calls []chat.Call) (others, ofCalls json.RawMessage) {
	var stay, move []gjson.Result
	for _, block := range gjson.ParseBytes(blocks).Array() {
		isItsBlock := func(call chat.Call) bool { return call.ID == block.Get("id").Str }
		if kindOf(block) == "tool_use" && slices.ContainsFunc(calls, isItsBlock) {
			move = append(move, block)
		} else {
			stay = append(stay, block)
		}
	}
	return list(stay), list(move)
}

func otherMembers(message gjson.Result) json.RawMessage {
	members := map[string]json.RawMessage{}
	merge(members, message)
	delete(members, "role")
	delete(members, "content")
	if len(members) == 0 {
		return nil
	}
	return wire.Encode(members)
}

// sortBlocks sorts a message's blocks by which of our messages they become.
func sortBlocks(content []gjson.Result) (results, documents, words []gjson.Result) {
	for _, block := range content {
		switch kindOf(block) {
		case "tool_result":
			results = append(results, block)
		case "document":
			documents = append(documents, block)
		default:
			words = append(words, block)
		}
	}
	return results, documents, words
}

// unlessPlain returns blocks as a list, or nil if they can be written again from our message.
func unlessPlain(blocks []gjson.Result) json.RawMessage {
	if !slices.ContainsFunc(blocks, func(block gjson.Result) bool { return !isPlain(block) }) {
		return nil
	}
	return list(blocks)
}

// isPlain reports whether a block is written again from our message with all that it says.
func isPlain(block gjson.Result) bool {
	kind := kindOf(block)
	if kind == "tool_result" {
		for _, inner := range block.Get("content").Array() {
			if inner.IsObject() && kindOf(inner) != "text" && kindOf(inner) != "image" {
				return false
			}
		}
	}
	if source := block.Get("source"); wire.Unread("", source, "type", "media_type", "data", "url") != nil {
		return false
	}
	isWritten := slices.Contains([]string{"text", "image", "document", "tool_use", "tool_result"}, kind)
	return isWritten && unreadBlock(block, 0) == nil
}

func isDirect(call gjson.Result) bool {
	return cmp.Or(call.Get("caller.type").Str, "direct") == "direct"
}

// LoadedBy returns the deferred tools that a result loads.
func LoadedBy(m *chat.Message) (names []string) {
	for _, name := range gjson.GetBytes(m.Blocks, `0.content.#(type=="tool_reference")#.tool_name`).Array() {
		names = append(names, name.Str)
	}
	return names
}

func kindOf(block gjson.Result) string { return block.Get("type").Str }

func isThought(block gjson.Result) bool {
	return kindOf(block) == "thinking" || kindOf(block) == "redacted_thinking"
}

// isUnsigned reports whether a thought is another engine's, which the service would refuse.
func isUnsigned(block gjson.Result) bool {
	return kindOf(block) == "thinking" && block.Get("signature").Str == ""
}

// blocksOf returns a content's blocks. A string is one block of text.
func blocksOf(content gjson.Result) []gjson.Result {
	if content.Type == gjson.String {
		return []gjson.Result{gjson.Parse(`{"type":"text","text":` + content.Raw + "}")}
	}
	return content.Array()
}

// list returns blocks as a JSON array without the client's cache marks, or nil if there are none.
func list(blocks []gjson.Result) json.RawMessage {
	if len(blocks) == 0 {
		return nil
	}
	var raw []string
	for _, block := range blocks {
		raw = append(raw, unmarked(block))
	}
	return json.RawMessage("[" + strings.Join(raw, ",") + "]")
}

// markName is the member that asks the service to cache a prompt up to a block.
const markName = "cache_control"

func unmarked(block gjson.Result) string {
	raw := block.Raw
	if !strings.Contains(raw, markName) {
		return raw
	}
	for i := range block.Get("content.#").Int() {
		raw, _ = sjson.Delete(raw, "content."+strconv.FormatInt(i, 10)+"."+markName) // the path is valid
	}
	raw, _ = sjson.Delete(raw, markName)
	return raw
}
