package transfer

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// An origin is a hash of what was read, so a reader that learns to read more gives a file another origin. This file
// reads as earlier releases did, only to find the conversations that they stored. It must not be improved.

// former is what an earlier release made of a conversation.
type former struct {
	origin  string
	differs bool // it is not what is read today
}

// readBefore notes in c what an earlier release made of the same file, if it could read that.
func (c *Conversation) readBefore(old *Conversation, err error) {
	if err == nil {
		c.former = former{origin: old.Origin, differs: old.Origin != c.Origin}
	}
	// Were the two alike, a chat that has since got a reply of the kind that was lost would seem to be here already.
	c.Origin += "-2"
}

func formerOpenWebUI(v gjson.Result) (*Conversation, error) {
	if !v.Get("history.messages").IsObject() {
		return fromList(v, v.Get("messages").Array())
	}
	t := &tree{setup: chat.Setup{System: v.Get("params.system").Str}}
	for id, message := range v.Get("history.messages").ForEach {
		messages, _ := openai.ReadMessage(message) // a file with such a message was not stored, so nothing will match
		t.nodes = append(t.nodes, node{id.Str, message.Get("parentId").Str, moment(message.Get("timestamp")), messages})
	}
	return t.conversation()
}

func formerClaudeCode(lines []gjson.Result) (*Conversation, error) {
	t := &tree{}
	for _, line := range lines {
		t.id = cmp.Or(t.id, line.Get("sessionId").Str)
		if !line.Get("uuid").Exists() || line.Get("isSidechain").Bool() || !isMessageLine(line) {
			continue
		}
		var messages []chat.Message
		if !line.Get("isMeta").Bool() && !line.Get("isCompactSummary").Bool() {
			messages, _ = anthropic.ReadMessage(line.Get("message")) // a line of another kind has none
		}
		t.follow(moment(line.Get("timestamp")), messages...)
		t.joinLastReplies()
	}
	return t.conversation()
}

func (t *tree) joinLastReplies() {
	n := len(t.nodes)
	if n < 2 || !t.nodes[n-2].isReply() || !t.nodes[n-1].isReply() {
		return
	}
	reply := &t.nodes[n-2].messages[0]
	more := t.nodes[n-1].messages[0]
	if len(reply.Text)+len(reply.Reasoning) > maxJoined {
		return
	}
	reply.Text = strings.TrimSpace(reply.Text + "\n\n" + more.Text)
	reply.Reasoning += more.Reasoning
	reply.Calls = append(reply.Calls, more.Calls...)
	t.nodes = t.nodes[:n-1]
}

func (n *node) isReply() bool { return len(n.messages) == 1 && n.messages[0].Role == chat.Assistant }
