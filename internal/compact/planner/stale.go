package planner

import (
	"precis/internal/chat"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/window"
)

// markStale marks the candidates that the model is unlikely to miss: the bulk of its own old replies, a result that
// came again, and the result of a call that was repeated or whose file was read or written since.
func markStale(v *window.View, all batch) {
	type result struct{ tool, text string }
	laterResults := map[result]bool{}
	laterSubjects := map[string]bool{}
	next := len(all) - 1
	for i := len(v.Items) - 1; next >= 0; i-- {
		m := v.Items[i].Original
		stale := m.Role == chat.Assistant || m.Role == chat.Note
		if m.IsResult() {
			about := subject(toolcall.Answered(v.Items[v.StepStart(i)].Original, m))
			stale = laterResults[result{m.Tool, m.Text}] || laterSubjects[about]
			laterResults[result{m.Tool, m.Text}] = m.Text != ""
			laterSubjects[about] = about != ""
		}
		if all[next].index == i {
			all[next].stale = stale
			next--
		}
	}
}

// subject returns what a call is about: the file, if it outdates earlier reads of one, and else the call itself.
func subject(call chat.Call) string {
	if file := toolcall.FileOutdated(call); file != "" {
		return file
	}
	return call.Name + call.Arguments
}
