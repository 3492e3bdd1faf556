package transcript

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

var shareGPTRoles = map[string]chat.Role{
	"human":         chat.User,
	"gpt":           chat.Assistant,
	"chatgpt":       chat.Assistant,
	"bing":          chat.Assistant,
	"bard":          chat.Assistant,
	"function_call": chat.Assistant,
	"observation":   chat.Tool,
}

func fromShareGPT(v gjson.Result) (*Conversation, error) {
	t := &tree{id: v.Get("id").String(), title: v.Get("title").Str, setup: chat.Setup{System: v.Get("system").Str}}
	for i, turn := range v.Get("conversations").Array() {
		from := strings.ToLower(turn.Get("from").Str)
		m := chat.Message{Role: cmp.Or(shareGPTRoles[from], wire.RoleNamed(from)), Text: turn.Get("value").String()}
		switch call := gjson.Parse(m.Text); {
		case m.Role == "":
			return nil, fmt.Errorf("its message %d is from %q, which is no known role", i+1, chat.Line(from, 40))
		case m.Role == chat.Tool:
			m.CallID = "call"
		case from == "function_call" && call.Get("name").Exists():
			m.Text = ""
			m.Calls = []chat.Call{{ID: "call", Name: call.Get("name").Str, Arguments: call.Get("arguments").String()}}
		}
		t.follow(time.Time{}, m)
	}
	return t.conversation()
}
