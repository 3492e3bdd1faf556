package catalogue

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// wanted returns the tools that the step under way has called or found.
func (c *Catalogue) wanted(v *window.View) (tools []*tool) {
	replies := 0
	for e := range chat.NewestMessages(v.Path) {
		if e.IsReply() {
			replies++
		}
		// A reply that called tools of ours beside the client's is stored as two.
		isEarlierStep := replies > 1 && !e.Lookup || replies > 2
		if isEarlierStep || e.IsReply() && e.Message.Calls == nil {
			break
		}
		tools = append(tools, c.calledIn(e.Message)...)
		if e.Message.Role == chat.Tool && (replies == 0 || c.isOurAnswer(v, e.Message)) {
			tools = append(tools, c.foundIn(v, e.Message)...)
		}
	}
	return tools
}

// ownOfUse returns the server's own tools, once there is something that the view lacks.
func (c *Catalogue) ownOfUse(v *window.View) []*tool {
	if !v.Searches() {
		return nil
	}
	return c.tools[c.firstOwn:]
}

// awaitsResuming reports whether the newest message is the result of a search, or of a call that was put back, and no
// offer has followed it.
func (c *Catalogue) awaitsResuming(v *window.View) bool {
	last := v.Items[len(v.Items)-1].Original
	wasPutBack := last.Failed && strings.Contains(last.Text, last.Tool+notRun)
	return last.Role == chat.Tool && (wasPutBack || c.isOurAnswer(v, last))
}

// isOurAnswer reports whether a result is that of a search, or of a call to a tool that does not exist.
func (c *Catalogue) isOurAnswer(v *window.View, result *chat.Message) bool {
	isUnknown := result.Failed && c.byName[result.Tool] == nil && v.Deferral.Defers(result.Tool)
	return isUnknown || result.Tool == v.Deferral.Finder || result.Tool == v.Deferral.Caller
}

// foundIn returns the tools that one of our answers lists, or the marked ones that the client's own search has found.
func (c *Catalogue) foundIn(v *window.View, result *chat.Message) (tools []*tool) {
	if !c.isOurAnswer(v, result) {
		mentioned := c.mentionedIn(result.Text)
		return slices.DeleteFunc(slices.Clone(c.tools[:c.firstOwn]), func(t *tool) bool {
			return !t.marked || !mentioned[t]
		})
	}
	for line := range strings.SplitSeq(result.Text, "\n") {
		if name, listed := strings.CutPrefix(line, bullet); listed && c.byName[name] != nil {
			tools = append(tools, c.byName[name])
		}
	}
	return tools
}

func (c *Catalogue) calledIn(m *chat.Message) (tools []*tool) {
	for _, call := range m.Calls {
		if t := c.byName[call.Name]; t != nil {
			tools = append(tools, t)
		}
	}
	return tools
}

// inUse returns the tools of the last calls, the newest first.
func (c *Catalogue) inUse(v *window.View) (tools []*tool) {
	for e := range chat.NewestMessages(v.Path) {
		if tools = append(tools, c.calledIn(e.Message)...); len(tools) >= recentCalls {
			break
		}
	}
	return tools
}
