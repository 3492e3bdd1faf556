package transcript

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/anthropic"
)

func fromClaudeCode(lines []gjson.Result) (*Conversation, error) {
	t := &tree{}
	for _, line := range lines {
		t.id = cmp.Or(t.id, line.Get("sessionId").Str)
		t.title = cmp.Or(line.Get("customTitle").Str, line.Get("summary").Str, t.title)
		if !line.Get("uuid").Exists() || line.Get("isSidechain").Bool() {
			continue
		}
		var messages []chat.Message
		if !line.Get("isMeta").Bool() && !line.Get("isCompactSummary").Bool() {
			// A line of another kind only keeps the chain whole.
			messages, _ = anthropic.ReadMessage(line.Get("message"))
		}
		t.follow(moment(line.Get("timestamp")), messages...) // in the file's order, since parallel calls fork its tree
		t.joinReplies()
	}
	return t.conversation()
}

// joinReplies makes one reply of the last two nodes if both are replies: Claude Code writes a line for each block.
func (t *tree) joinReplies() {
	n := len(t.nodes)
	if n < 2 || !t.nodes[n-2].isReply() || !t.nodes[n-1].isReply() {
		return
	}
	reply := &t.nodes[n-2].messages[0]
	more := t.nodes[n-1].messages[0]
	reply.Text = strings.TrimSpace(reply.Text + "\n\n" + more.Text)
	reply.Reasoning += more.Reasoning
	reply.Calls = append(reply.Calls, more.Calls...)
	t.nodes = t.nodes[:n-1]
}

func (n *node) isReply() bool { return len(n.messages) == 1 && n.messages[0].Role == chat.Assistant }
