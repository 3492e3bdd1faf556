package transcript

import (
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// Messages reads a list of OpenAI messages, alone or as the member of a request.
func Messages(text string) (setup chat.Setup, messages []chat.Message, err error) {
	list := gjson.Parse(text)
	if list.IsObject() {
		setup.Tools, list = json.RawMessage(list.Get("tools").Raw), list.Get("messages")
	}
	for i, raw := range list.Array() {
		read, err := OpenAI(raw)
		if err != nil {
			return setup, nil, fmt.Errorf("message %d cannot be read: %w", i, err)
		}
		if i == 0 && read[0].Role == chat.System {
			setup.System = read[0].Text
		} else {
			messages = append(messages, read...)
		}
	}
	NameTools(nil, messages)
	return setup, messages, nil
}
