package transcript

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// node is a place in another program's tree of messages. One that is hidden or empty has none.
type node struct {
	id, parent string
	at         time.Time
	messages   []chat.Message
}

// tree is a conversation as most programs keep it.
type tree struct {
	id, title string
	setup     chat.Setup
	at        time.Time
	nodes     []node
	current   string // the end of the active branch; empty means the last node
}

// follow adds messages after the last node.
func (t *tree) follow(at time.Time, messages ...chat.Message) {
	n := node{id: "#" + strconv.Itoa(len(t.nodes)), at: at, messages: messages}
	if len(t.nodes) > 0 {
		n.parent = t.nodes[len(t.nodes)-1].id
	}
	t.nodes = append(t.nodes, n)
}

// moment reads a time as a date, or as seconds or milliseconds since 1970. What is none is the zero time.
func moment(value gjson.Result) time.Time {
	const secondsUntil, millisecondsUntil = 1e11, 1e14
	switch n := value.Num; {
	case 0 < n && n < secondsUntil:
		return time.UnixMilli(int64(n * 1000)).UTC()
	case 0 < n && n < millisecondsUntil:
		return time.UnixMilli(int64(n)).UTC()
	}
	at, _ := time.Parse(time.RFC3339, value.Str)
	return at.UTC().Truncate(time.Millisecond)
}

func isEmpty(m chat.Message) bool {
	return m.Role != chat.Tool && strings.TrimSpace(m.Text+m.Reasoning) == "" && m.Calls == nil
}

// conversation returns the tree as a log: every branch, with the active one last.
func (t *tree) conversation() (*Conversation, error) {
	c := &Conversation{Conversation: chat.Conversation{Title: chat.Line(t.title, 200), Named: t.title != ""}}
	ends, last := t.write(c)
	if c.Messages == 0 {
		return c, errors.New("it has no messages")
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode([]any{t.id, c.Log}) // plain data
	if leaf := cmp.Or(ends[t.current], ends[last]); leaf != 0 && leaf != len(c.Log) {
		c.Log = append(c.Log, chat.Entry{Seq: len(c.Log) + 1, Parent: leaf, Kind: chat.KindBranch})
	}
	at := cmp.Or(t.at, c.Log[0].At, time.Now().UTC().Truncate(time.Millisecond))
	c.Created, c.Origin = at, hex.EncodeToString(hash.Sum(nil)[:16])
	for i := range c.Log {
		at = cmp.Or(c.Log[i].At, at)
		c.Log[i].At = at
	}
	return c, nil
}

// write adds each node's messages to c after its parent's, and returns the entry at which each node ends.
// A node whose parent is missing starts a branch of its own, and one that is its own ancestor is left out.
func (t *tree) write(c *Conversation) (ends map[string]int, last string) {
	ends = map[string]int{}
	children, exists, root := map[string][]*node{}, map[string]bool{}, 0
	for i := range t.nodes {
		exists[t.nodes[i].id] = true
	}
	var stack []*node
	for i := len(t.nodes) - 1; i >= 0; i-- {
		if n := &t.nodes[i]; exists[n.parent] && n.parent != "" {
			children[n.parent] = append(children[n.parent], n)
		} else {
			stack = append(stack, n)
		}
	}
	if t.setup.System != "" || t.setup.Tools != nil {
		c.Log, root = []chat.Entry{{Seq: 1, Kind: chat.KindSetup, Setup: &t.setup}}, 1
	}
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], children[n.id]...)
		delete(children, n.id)
		ends[n.id], last = c.add(cmp.Or(ends[n.parent], root), n), n.id
	}
	return ends, last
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

// add appends a node's messages after the entry numbered parent, and returns the number of the last.
func (c *Conversation) add(parent int, n *node) int {
	for _, m := range slices.DeleteFunc(n.messages, isEmpty) {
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
