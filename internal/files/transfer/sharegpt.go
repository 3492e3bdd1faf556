package transfer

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
	t.omitEach(toolDefinition, gjson.Parse(v.Get("tools").String()))
	for _, member := range []string{"image", "images", "videos", "audios"} {
		t.omitEach(missingFile, v.Get(member))
	}
	t.omitEach(unknownPart, v.Get("chosen"))
	t.omitEach(unknownPart, v.Get("rejected"))
	for i, turn := range v.Get("conversations").Array() {
		from := strings.ToLower(turn.Get("from").Str)
		m := chat.Message{Role: cmp.Or(shareGPTRoles[from], wire.RoleNamed(from)), Text: turn.Get("value").String()}
		switch call := gjson.Parse(m.Text); {
		case from == "":
			return nil, fmt.Errorf(`its message %d does not say who it is "from"`, i+1)
		case m.Role == "":
			return nil, fmt.Errorf("its message %d is from %q, which is no known role", i+1, chat.Line(from, 40))
		case !turn.Get("value").Exists() && m.Role != chat.Tool:
			t.omit(unknownPart)
			continue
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
