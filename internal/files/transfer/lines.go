package transfer

import (
	"slices"

	"github.com/tidwall/gjson"
)

// isLine reports whether value is one line of a conversation, and not a whole one.
func isLine(value gjson.Result) bool {
	return isMessageLine(value) || isCodexLine(value) || isTavernLine(value)
}

// isMessageLine reports whether value is a line of a list of messages, or of Claude Code's, pi's or llama.cpp's.
func isMessageLine(value gjson.Result) bool {
	found := false
	value.ForEach(func(name, member gjson.Result) bool {
		switch name.Str {
		case "role", "sessionId", "leafUuid", "messageId":
			found = true
		case "type":
			found = member.Str == "session" || member.Str == "message" || value.Get("message.role").Exists()
		}
		return !found && name.Str != "mapping" && name.Str != "entries"
	})
	return found
}

// belongs reports whether a value of no known shape is one of the lines so far. Agents add new types all the time.
func belongs(lines []gjson.Result, value gjson.Result) bool {
	return len(lines) > 0 && !lines[0].Get("role").Exists() && value.Get("type").Str != ""
}

// startsAnother reports whether line is the first of a conversation that follows lines in the same file.
func startsAnother(lines []gjson.Result, line gjson.Result) bool {
	if len(lines) == 0 {
		return false
	}
	kind := line.Get("type").Str
	if kind == codexHeader {
		return startsRollout(lines, line)
	}
	return kind == "session" || isTavernHeader(line)
}

// linesFormat reads lines, which may hold a run and its sub-agents.
type linesFormat func(lines []gjson.Result, found Found) error

// formatOfLines returns the reader for lines, or nil.
func formatOfLines(lines []gjson.Result) linesFormat {
	switch first := lines[0]; {
	case isCodexLine(first):
		return single(fromCodex)
	case isTavernLine(first):
		return single(fromSillyTavern)
	case first.Get("role").Exists() && slices.ContainsFunc(lines, isMessage):
		return single(func(lines []gjson.Result) (*Conversation, error) { return fromList(gjson.Result{}, lines) })
	case isPi(lines):
		return single(fromPi)
	case first.Get("type").Str == "session", first.Get("type").Str == "message":
		return single(fromLlamaLines)
	case slices.ContainsFunc(lines, isClaudeCodeLine):
		return fromClaudeCode
	}
	return nil
}

func isClaudeCodeLine(line gjson.Result) bool {
	return line.Get("leafUuid").Exists() || line.Get("uuid").Exists() && line.Get("message.role").Exists()
}

func single(read func([]gjson.Result) (*Conversation, error)) linesFormat {
	return func(lines []gjson.Result, found Found) error { return found(read(lines)) }
}
