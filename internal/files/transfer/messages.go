package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// fromList reads OpenAI's or Anthropic's messages, with the request around them if there is one.
func fromList(request gjson.Result, list []gjson.Result) (*Conversation, error) {
	t := &tree{title: request.Get("title").Str}
	read, unread := openai.ReadMessage, unreadMembers
	if slices.ContainsFunc(list, anthropic.Recognise) {
		read, unread = anthropic.ReadMessage, slices.Concat(unread, openAIMembers)
	}
	t.readSetup(request)
	for i, message := range list {
		if message.IsObject() && !isSet(message.Get("role")) {
			return nil, fmt.Errorf(`its message %d has no "role"; add one, such as user or assistant`, i+1)
		}
		messages, err := read(message)
		if _, noted := errors.AsType[*wire.UnknownError](err); err != nil && !noted {
			return nil, fmt.Errorf("its message %d cannot be read: %w", i+1, err)
		}
		for _, member := range unread {
			t.omitEach(unknownPart, message.Get(member))
		}
		if i == 0 && messages[0].Role == chat.System && t.setup.System == "" {
			t.setup.System = messages[0].Text
		} else {
			t.follow(time.Time{}, messages...)
		}
	}
	return t.conversation()
}

// Members in which a message may say something beside its content.
var (
	unreadMembers = []string{"function_call", "refusal", "audio", "images", "thinking", "parts", "text", "attachments"}
	openAIMembers = []string{"tool_calls", "reasoning_content", "reasoning"}
)

func (t *tree) readSetup(request gjson.Result) {
	tools := request.Get("tools")
	// The messages are worth having even without the setup.
	setup, err := anthropic.ReadSetup(request.Get("system"), tools)
	if err != nil {
		t.omit(unknownPart)
	}
	t.setup = setup
	if tools.Get("0.function").Exists() {
		t.setup.Tools = json.RawMessage(tools.Raw)
	} else if isSet(tools) {
		t.leftOut.add(toolDefinition, len(anthropic.LeftOut(tools)))
	}
	t.omitEach(toolDefinition, request.Get("functions"))
}
