package transfer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

const codexHeader = "session_meta"

func isCodexLine(line gjson.Result) bool {
	kinds := []string{codexHeader, "response_item", "event_msg", "turn_context", "compacted"}
	return slices.Contains(kinds, line.Get("type").Str) && line.Get("payload").IsObject()
}

// startsRollout reports whether a header starts another file than that of lines. A fork has the headers of its
// ancestors right after its own, and Codex writes any of them again when a setting changes.
func startsRollout(lines []gjson.Result, header gjson.Result) bool {
	const maxAncestors = 64
	for _, line := range lines[:min(len(lines), maxAncestors)] {
		if line.Get("type").Str != codexHeader {
			return true
		} else if line.Get("payload.id").Str == header.Get("payload.id").Str {
			return false
		}
	}
	return false
}

// rollout builds the tree of one of Codex's files.
type rollout struct {
	tree
	turns []string // the node before each request of the active branch
}

func fromCodex(lines []gjson.Result) (*Conversation, error) {
	r := &rollout{}
	if lines[0].Get("type").Str == codexHeader {
		r.readHeader(lines[0].Get("payload"))
		lines = lines[1:]
	}
	for _, line := range lines {
		switch line.Get("type").Str {
		case "response_item":
			r.add(line, r.readCodexItem(line.Get("payload")))
		case "event_msg":
			r.readEvent(line.Get("payload"))
		case "compacted":
			r.omit(summary)
		default:
			r.omit(bookkeeping)
		}
	}
	return r.conversation()
}

func (r *rollout) readHeader(header gjson.Result) {
	r.id = header.Get("id").Str
	r.at = parseTime(header.Get("timestamp"))
	subAgent := header.Get("source.subagent")
	r.subAgent = subAgent.Exists()
	parent := cmp.Or(header.Get("parent_thread_id").Str, subAgent.Get("thread_spawn.parent_thread_id").Str)
	if run := cmp.Or(header.Get("session_id").Str, parent, r.id); run != "" {
		r.session = "codex:" + run
	}
	r.omitEach(addedContext, header.Get("base_instructions"))
	r.omitEach(missingStart, header.Get("history_base"))
}

// readEvent reads what Codex told its own screen. Most events repeat an item.
func (r *rollout) readEvent(event gjson.Result) {
	switch event.Get("type").Str {
	case "thread_rolled_back":
		if undone := min(int(event.Get("num_turns").Int()), len(r.turns)); undone > 0 {
			kept := len(r.turns) - undone
			r.current, r.turns = r.turns[kept], r.turns[:kept]
		}
	case "thread_name_updated":
		r.title = event.Get("thread_name").Str
	case "error":
		r.omit(errorNotice)
	default:
		r.omit(bookkeeping)
	}
}

// add puts m on the active branch. A message without a role is one that has been counted as left out.
func (r *rollout) add(line gjson.Result, m chat.Message) {
	if m.Role == "" {
		return
	}
	if last := len(r.nodes) - 1; last >= 0 && r.nodes[last].id == r.current && continues(r.nodes[last].messages[0], m) {
		join(&r.nodes[last].messages[0], m)
		return
	}
	if m.IsRequest() {
		r.turns = append(r.turns, r.current)
	}
	r.extend(parseTime(line.Get("timestamp")), m)
}

func (r *rollout) readCodexItem(item gjson.Result) (m chat.Message) {
	switch kind, role := item.Get("type").Str, item.Get("role").Str; {
	case kind == "compaction", kind == "compaction_summary":
		r.omit(summary)
	case kind == "ghost_snapshot":
		r.omit(bookkeeping)
	case kind == "agent_message", strings.HasPrefix(item.Get("content.0.text").Str, "<subagent_notification>"):
		m = chat.Message{Role: chat.User, Tool: noticeTool}
		r.readContent(&m, item.Get("content"))
	case role == "developer", role == "system", role == "user" && isCodexContext(item):
		r.omit(addedContext)
	default:
		return r.readItem(item)
	}
	return m
}

// codexContexts start the texts that Codex sends in the user's role.
var codexContexts = []string{
	"# AGENTS.md instructions", "<user_instructions>", "<environment_context>", "<turn_aborted>", "<skill>",
}

// isCodexContext reports whether the user wrote no part of a message. Newer versions say where each part is from.
func isCodexContext(item gjson.Result) bool {
	for _, source := range item.Get("internal_chat_message_metadata_passthrough.content_item_kinds").Array() {
		if strings.HasPrefix(source.Str, "user.") {
			return false
		}
	}
	parts := item.Get("content").Array()
	return len(parts) > 0 && !slices.ContainsFunc(parts, isTyped)
}

func isTyped(part gjson.Result) bool {
	text := strings.TrimSpace(part.Get("text").Str)
	return !slices.ContainsFunc(codexContexts, func(start string) bool { return strings.HasPrefix(text, start) })
}
