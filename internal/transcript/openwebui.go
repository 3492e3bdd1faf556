package transcript

import (
	"fmt"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

func fromOpenWebUI(v gjson.Result) (*Conversation, error) {
	if !v.Get("history.messages").IsObject() {
		return fromList(v, v.Get("messages").Array())
	}
	t := &tree{
		title:   v.Get("title").Str,
		at:      moment(v.Get("timestamp")),
		current: v.Get("history.currentId").Str,
		setup:   chat.Setup{System: v.Get("params.system").Str},
	}
	for id, message := range v.Get("history.messages").ForEach {
		messages, err := openai.ReadMessage(message)
		if err != nil && message.Get("content").String() != "" { // an empty node only keeps the tree whole
			return nil, fmt.Errorf("its message %q cannot be read: %w", chat.Line(id.Str, 40), err)
		}
		t.nodes = append(t.nodes, node{id.Str, message.Get("parentId").Str, moment(message.Get("timestamp")), messages})
	}
	return t.conversation()
}
