package transfer

import (
	"cmp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// step is a request, or a reply with the results of its calls. Claude Code writes a line for each block and hangs each
// result on the line of its call, so its tree forks within a step. Only a fork between steps is a branch.
type step struct {
	first    int    // the index of its first node
	end      string // the id of its last
	replyID  string
	answered bool // it has a result
}

// claudeThread builds the tree of a run or a sub-agent from its lines.
type claudeThread struct {
	*tree
	linked   bool              // the lines name their parents, so a request without any starts anew
	steps    map[string]*step  // by the id of a line
	callers  map[string]*step  // by the id of a call
	seen     map[string]string // the message of each line
	previous *step             // that of the line before; nil at the start
	queue    claudeQueue
}

func newClaudeThread(t *tree, lines []gjson.Result) *claudeThread {
	return &claudeThread{
		tree:    t,
		linked:  slices.ContainsFunc(lines, func(line gjson.Result) bool { return line.Get("parentUuid").Str != "" }),
		steps:   map[string]*step{},
		callers: map[string]*step{},
		seen:    map[string]string{},
		queue:   newClaudeQueue(lines),
	}
}

func (t *claudeThread) read(line gjson.Result) {
	id, message := line.Get("uuid").Str, line.Get("message")
	if id == "" {
		t.queue.read(line)
		t.omit(bookkeeping)
		return
	}
	if message.Exists() && t.seen[id] == message.Raw { // a resumed session may write its history again
		t.omit(repeatedMessage)
		return
	}
	t.seen[id] = message.Raw
	here, at := t.parentOf(line), parseTime(line.Get("timestamp"))
	for _, m := range t.claudeCodeMessages(line) {
		here = t.place(here, at, m, message.Get("id").Str)
	}
	t.steps[id], t.previous = here, here
}

// parentOf returns the step that a line follows, or nil. A compaction names its parent apart, and a line whose parent
// was lost follows the line before it.
func (t *claudeThread) parentOf(line gjson.Result) *step {
	parent := line.Get("parentUuid")
	if known, ok := t.steps[cmp.Or(parent.Str, line.Get("logicalParentUuid").Str)]; ok {
		return known
	}
	if t.linked && parent.Raw == "null" && line.Get("type").Str == "user" {
		return nil
	}
	return t.previous
}

// place puts m in or after the step here, and returns the step that it is in.
func (t *claudeThread) place(here *step, at time.Time, m chat.Message, replyID string) *step {
	switch caller := t.callers[m.CallID]; {
	case m.Role == chat.Tool && caller != nil:
		caller.end = t.grow(caller.end, at, m)
		caller.answered = true
		t.current = caller.end
		return caller
	case m.Tool == chat.Attachment && here != nil && t.headOf(here).IsRequest():
		// Claude Code writes a file after the request that names it, and Précis before.
		messages := &t.nodes[here.first].messages
		*messages = slices.Insert(*messages, len(*messages)-1, m)
		return here
	case t.takes(here, m, replyID):
		join(t.headOf(here), m)
	default:
		here = t.begin(t.deliver(here, at, m), at, m)
		here.replyID = replyID
	}
	for _, call := range m.Calls {
		t.callers[call.ID] = here
	}
	return here
}

// takes reports whether m is another block of the reply that starts a step.
func (t *claudeThread) takes(s *step, m chat.Message, replyID string) bool {
	if s == nil || s.replyID != replyID || m.Role != chat.Assistant || t.headOf(s).Role != chat.Assistant {
		return false
	}
	reply := t.headOf(s)
	if replyID == "" {
		return !s.answered && continues(*reply, m)
	}
	// A call may run, and end, while its reply goes on to further calls.
	return hasOnlyCalls(m) || !s.answered && len(reply.Text)+len(reply.Reasoning) < maxJoined
}

// deliver adds the words that the queue holds for a reply, and returns the step that m then follows.
func (t *claudeThread) deliver(here *step, at time.Time, m chat.Message) *step {
	if m.Role != chat.Assistant {
		return here
	}
	for _, text := range t.queue.take() {
		here = t.begin(here, at, typedOrNotice(chat.Message{Role: chat.User, Text: text}, gjson.Result{}))
	}
	return here
}

func (t *claudeThread) begin(after *step, at time.Time, m chat.Message) *step {
	parent := ""
	if after != nil {
		parent = after.end
	}
	t.current = t.grow(parent, at, m)
	return &step{first: len(t.nodes) - 1, end: t.current}
}

// headOf returns the request or the reply that starts a step.
func (t *claudeThread) headOf(s *step) *chat.Message {
	messages := t.nodes[s.first].messages
	return &messages[len(messages)-1]
}
