package transfer

import (
	"errors"
	"slices"

	"github.com/tidwall/gjson"
)

// formats names what an import takes.
const formats = "exports of ChatGPT, Claude, Claude Code, Codex, LibreChat, llama.cpp, LM Studio, Open WebUI, pi, " +
	"ShareGPT, SillyTavern and Précis, and lists of OpenAI or Anthropic messages"

// ErrForeign says that a file holds no conversation in any known shape.
var ErrForeign = errors.New("its format is unknown; Précis takes " + formats +
	"; give the JSON, JSON Lines or ZIP file as it was saved, in UTF-8 or in UTF-16 with a byte-order mark")

type format func(gjson.Result) (*Conversation, error)

// formatOf returns the reader for a value that is a whole conversation, or nil.
func formatOf(value gjson.Result) format {
	members := value.Map()
	has := func(name string) bool { return members[name].Exists() }
	messages, turns := members["messages"], members["conversations"]
	switch {
	case members["format"].Str == formatName:
		return fromPrecis
	case isMapping(members["mapping"]):
		return fromChatGPT
	case has("chat_messages"), has("uuid") && has("account"):
		return fromClaude
	case members["conv"].IsObject():
		return func(v gjson.Result) (*Conversation, error) { return fromLlama(v.Get("conv"), messages.Array()) }
	case members["chat"].Get("history.messages").Exists(), isList(members["chat"].Get("messages")):
		return func(v gjson.Result) (*Conversation, error) { return fromOpenWebUI(v.Get("chat")) }
	case members["history"].Get("messages").Exists():
		return fromOpenWebUI
	case has(libreChatTree), messages.Get("0.isCreatedByUser").Exists():
		return fromLibreChat
	case messages.Get("0.versions").IsArray():
		return fromLMStudio
	case turns.Get("0.from").Exists():
		return fromShareGPT
	case isList(messages):
		return func(v gjson.Result) (*Conversation, error) { return fromList(v, messages.Array()) }
	case turns.Get("0").Exists() && isList(turns):
		return func(v gjson.Result) (*Conversation, error) { return fromList(v, turns.Array()) }
	}
	return nil
}

// isMapping reports whether value is ChatGPT's tree of messages, be it an empty one.
func isMapping(value gjson.Result) bool {
	empty := true
	for _, n := range value.ForEach {
		if n.Get("message").Exists() {
			return true
		}
		empty = false
	}
	return empty && value.IsObject()
}

// isList reports whether value is a list of an API's messages, be it an empty one.
func isList(value gjson.Result) bool {
	return value.IsArray() && (!value.Get("0").Exists() || slices.ContainsFunc(value.Array(), isMessage))
}

func isMessage(value gjson.Result) bool {
	return value.Get("role").Exists() && (value.Get("content").Exists() || value.Get("tool_calls").Exists())
}
