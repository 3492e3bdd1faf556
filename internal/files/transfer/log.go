package transfer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/wire"
)

var errNoMessages = errors.New("it has no messages")

// conversation returns the tree as a log: every branch, with the active one last.
func (t *tree) conversation() (*Conversation, error) {
	c := &Conversation{Conversation: t.about(), LeftOut: t.leftOut, InProject: &general}
	ends, last := t.write(c)
	if c.Messages == 0 && c.LeftOut != nil {
		return c, fmt.Errorf("%w, only %s", errNoMessages, c.LeftOut)
	} else if c.Messages == 0 {
		return c, errNoMessages
	}
	c.Origin = originOf([]any{t.id, c.Log})
	if leaf := cmp.Or(ends[t.current], ends[last]); leaf != 0 && leaf != len(c.Log) {
		c.Log = append(c.Log, chat.Entry{Seq: len(c.Log) + 1, Parent: leaf, Kind: chat.KindBranch})
	}
	at := cmp.Or(t.at, c.Log[0].At, time.Now().UTC().Truncate(time.Millisecond))
	c.Created = at
	for i := range c.Log {
		at = cmp.Or(c.Log[i].At, at)
		c.Log[i].At = at
		if m := c.Log[i].Message; m != nil {
			m.Text = cmp.Or(t.shown[m.Text], m.Text)
		}
	}
	return c, nil
}

func (t *tree) about() chat.Conversation {
	const titleLength = 200 // characters
	about := chat.Conversation{Title: chat.Line(t.title, titleLength), Named: t.title != "", Session: t.session}
	about.Archived = t.archived
	if t.subAgent {
		about.Tier = chat.SubAgent
		about.Named = false // a name would take it out from under its run
	}
	return about
}

// originOf hashes what was read. Stored conversations are recognised by it, so it must not change.
func originOf(content any) string {
	const length = 16 // bytes
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(content) // it came from JSON
	return hex.EncodeToString(hash.Sum(nil)[:length])
}

// write adds each node's messages to c after its parent's, and returns the entry at which each node ends.
// A node whose parent is missing starts a branch of its own, and one that is its own ancestor is left out.
func (t *tree) write(c *Conversation) (ends map[string]int, last string) {
	ends = map[string]int{}
	stack, children := t.byParent()
	root := 0
	if t.setup.System != "" || t.setup.Tools != nil {
		c.Log, root = []chat.Entry{{Seq: 1, Kind: chat.KindSetup, Setup: &t.setup}}, 1
	}
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], children[n.id]...)
		delete(children, n.id)
		ends[n.id], last = c.add(cmp.Or(ends[n.parent], root), n), n.id
	}
	for _, unreached := range children {
		for _, n := range unreached {
			c.LeftOut.add(loopedMessage, len(n.messages))
		}
	}
	return ends, last
}

// byParent returns the nodes without a parent, and the others by their parent. Each list has the latest first.
func (t *tree) byParent() (roots []*node, children map[string][]*node) {
	children = map[string][]*node{}
	exists := map[string]bool{}
	for i := range t.nodes {
		exists[t.nodes[i].id] = true
	}
	for i := len(t.nodes) - 1; i >= 0; i-- {
		if n := &t.nodes[i]; exists[n.parent] && n.parent != "" {
			children[n.parent] = append(children[n.parent], n)
		} else {
			roots = append(roots, n)
		}
	}
	return roots, children
}

func isEmpty(m chat.Message) bool {
	return m.Role != chat.Tool && strings.TrimSpace(m.Text+m.Reasoning) == "" && m.Calls == nil
}

// add appends a node's messages after the entry numbered parent, and returns the number of the last.
func (c *Conversation) add(parent int, n *node) int {
	messages := slices.DeleteFunc(n.messages, isEmpty)
	if len(messages) == 0 && len(n.messages) > 0 {
		c.LeftOut.add(emptyMessage, 1)
	}
	for _, m := range messages {
		e := chat.Entry{Seq: len(c.Log) + 1, Parent: parent, Kind: chat.KindMessage, At: n.at, Message: &m}
		c.nameTool(&m, parent)
		if m.Role == chat.System && parent == 0 {
			e.Kind, e.Message, e.Setup = chat.KindSetup, nil, &chat.Setup{System: m.Text}
		} else {
			c.Messages++
		}
		c.Log = append(c.Log, e)
		parent = e.Seq
	}
	return parent
}

// nameTool gives a result the name of its tool, from the nearest call before it that it answers.
func (c *Conversation) nameTool(result *chat.Message, seq int) {
	const reach = 64 // results of one reply
	for range reach {
		if seq == 0 || result.Role != chat.Tool || result.Tool != "" {
			return
		}
		before := &c.Log[seq-1]
		if before.Message != nil {
			wire.NameTool(result, before.Message.Calls)
		}
		seq = before.Parent
	}
}
