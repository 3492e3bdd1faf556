package window

import (
	"strings"

	"precis/internal/chat"
)

// markStale marks the candidates that the model is unlikely to miss: the bulk of its own old replies, a result that
// came again, and the result of a call that was repeated or whose file was read or written since.
func (v *View) markStale(all candidates) {
	if len(all) == 0 {
		return
	}
	later := map[[2]string]bool{} // by tool and text, or by "" and subject
	seen := func(kind, what string) bool {
		was := what != "" && later[[2]string{kind, what}]
		later[[2]string{kind, what}] = true
		return was
	}
	next := len(all) - 1
	for i := len(v.Items) - 1; next >= 0; i-- {
		m := v.Items[i].Original
		stale := m.Role == chat.Assistant || m.Role == chat.Note
		if m.Role == chat.Tool {
			repeated, revisited := seen(m.Tool, m.Text), seen("", subject(v.callOf(i)))
			stale = repeated || revisited
		}
		if all[next].index == i {
			all[next].stale = stale
			next--
		}
	}
}

// callOf returns the call that the result at index i answers, or an empty one.
func (v *View) callOf(i int) chat.Call {
	for _, call := range v.Items[v.stepStart(i)].Original.Calls {
		if call.ID == v.Items[i].Original.CallID {
			return call
		}
	}
	return chat.Call{}
}

// subject returns what a call is about: the file, if it reads or writes a whole one, and else the call itself.
func subject(call chat.Call) string {
	name := strings.ToLower(call.Name)
	partial := strings.Contains(call.Arguments, `"offset"`) || strings.Contains(call.Arguments, `_line"`)
	if strings.Contains(name, "read") && !partial || strings.Contains(name, "write") || strings.Contains(name, "edit") {
		for _, key := range []string{`path"`, `file"`, `filename"`} {
			if _, rest, found := strings.Cut(call.Arguments, key); found {
				path, _, _ := strings.Cut(strings.TrimLeft(rest, `: "`), `"`)
				return path
			}
		}
	}
	return call.Name + call.Arguments
}
