package transcript

import (
	"encoding/json"
	"errors"
	"fmt"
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
	read := openai.ReadMessage
	for _, message := range list {
		if anthropic.Recognise(message) {
			read = anthropic.ReadMessage
		}
	}
	// The messages are worth having even without the setup.
	t.setup, _ = anthropic.ReadSetup(request.Get("system"), request.Get("tools"))
	if tools := request.Get("tools"); tools.Get("0.function").Exists() {
		t.setup.Tools = json.RawMessage(tools.Raw)
	}
	for i, message := range list {
		messages, err := read(message)
		if _, noted := errors.AsType[*wire.UnknownError](err); err != nil && !noted {
			return nil, fmt.Errorf("its message %d cannot be read: %w", i+1, err)
		}
		if i == 0 && messages[0].Role == chat.System && t.setup.System == "" {
			t.setup.System = messages[0].Text
		} else {
			t.follow(time.Time{}, messages...)
		}
	}
	return t.conversation()
}
