package transfer

import (
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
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

	archived bool
	// shown has what the program shows in place of some messages' texts. A conversation is recognised by the originals.
	shown map[string]string

	session  string // what a run has in common with its sub-agents
	subAgent bool
	leftOut  LeftOut
}

// omit counts one thing that is left out.
func (t *tree) omit(kind Omission) { t.leftOut.add(kind, 1) }

// omitEach counts the elements of a list, or a lone value, as left out.
func (t *tree) omitEach(kind Omission, values gjson.Result) {
	if isSet(values) {
		t.leftOut.add(kind, len(values.Array()))
	}
}

// isSet reports whether a member says anything: programs write null, false or "" for one that does not.
func isSet(value gjson.Result) bool { return value.Type != gjson.False && value.String() != "" }

// grow adds messages after the node named parent, and returns the id of theirs.
func (t *tree) grow(parent string, at time.Time, messages ...chat.Message) string {
	id := "#" + strconv.Itoa(len(t.nodes))
	t.nodes = append(t.nodes, node{id, parent, at, messages})
	return id
}

// follow adds messages after the last node.
func (t *tree) follow(at time.Time, messages ...chat.Message) {
	parent := ""
	if len(t.nodes) > 0 {
		parent = t.nodes[len(t.nodes)-1].id
	}
	t.grow(parent, at, messages...)
}

// extend adds messages to the active branch.
func (t *tree) extend(at time.Time, messages ...chat.Message) {
	t.current = t.grow(t.current, at, messages...)
}

// fork adds the versions of one message to the active branch, which goes on from the chosen one.
// If that is none of them, it goes on from the last.
func (t *tree) fork(versions []node, chosen int) {
	parent := t.current
	if chosen < 0 || chosen >= len(versions) {
		chosen = len(versions) - 1
	}
	for i, version := range versions {
		if id := t.grow(parent, version.at, version.messages...); i == chosen {
			t.current = id
		}
	}
}

// parseTime reads a time as a date, or as seconds or milliseconds since 1970. What is none is the zero time.
func parseTime(value gjson.Result) time.Time {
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
