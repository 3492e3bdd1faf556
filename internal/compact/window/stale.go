package window

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
)

// markStale marks the candidates that the model is unlikely to miss: the bulk of its own old replies, a result that
// came again, and the result of a call that was repeated or whose file was read or written since.
func (v *View) markStale(all candidates) {
	later := laterResults{texts: map[result]bool{}, subjects: map[string]bool{}}
	next := len(all) - 1
	for i := len(v.Items) - 1; next >= 0; i-- {
		m := v.Items[i].Original
		stale := m.Role == chat.Assistant || m.Role == chat.Note
		if m.IsResult() {
			text := result{m.Tool, m.Text}
			about := subject(v.callOf(i))
			stale = later.texts[text] || later.subjects[about]
			later.add(text, about)
		}
		if all[next].index == i {
			all[next].stale = stale
			next--
		}
	}
}

type result struct{ tool, text string }

// laterResults is what the tool results after some point said, and what they were about.
type laterResults struct {
	texts    map[result]bool
	subjects map[string]bool
}

func (l laterResults) add(r result, subject string) {
	if r.text != "" {
		l.texts[r] = true
	}
	if subject != "" {
		l.subjects[subject] = true
	}
}

// callOf returns the call that the result at index i answers, or an empty one.
func (v *View) callOf(i int) chat.Call {
	return toolcall.Answered(v.Items[v.stepStart(i)].Original, v.Items[i].Original)
}

// fileKeys are the ends of the names that tools give to the argument that names a file.
var fileKeys = []string{`path"`, `file"`, `filename"`}

// subject returns what a call is about: the file, if it reads or writes a whole one, and else the call itself.
// The arguments are searched as text, since a model's need not be JSON.
func subject(call chat.Call) string {
	if !coversFile(call) {
		return call.Name + call.Arguments
	}
	for _, key := range fileKeys {
		if _, rest, found := strings.Cut(call.Arguments, key); found {
			path, _, _ := strings.Cut(strings.TrimLeft(rest, `: "`), `"`)
			return path
		}
	}
	return call.Name + call.Arguments
}

// coversFile reports whether a call outdates earlier reads of its file.
func coversFile(call chat.Call) bool {
	name := strings.ToLower(call.Name)
	if containsAny(name, "write", "edit") {
		return true
	}
	return strings.Contains(name, "read") && !containsAny(call.Arguments, `"offset"`, `_line"`)
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
