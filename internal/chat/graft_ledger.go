package chat

import (
	"slices"
	"strings"
)

// hide notes that From has taken out of its view a message which the new branch lacks.
func (c *carrier) hide(seq int) {
	if e := Find(c.From, seq); e != nil && e.Message != nil {
		c.hidden = append(c.hidden, e.Message)
	}
}

// ledger returns a ledger without the facts that only such messages had. Each of its lines is a heading and facts.
func (c *carrier) ledger(text string) string {
	if c.hidden == nil {
		return text
	}
	var lines []string
	for line := range strings.Lines(text) {
		heading, facts, _ := strings.Cut(line, ": ")
		if kept := slices.DeleteFunc(strings.Fields(facts), c.isForeign); len(kept) > 0 {
			lines = append(lines, heading+": "+strings.Join(kept, " "))
		}
	}
	return strings.Join(lines, "\n")
}

func (c *carrier) isForeign(fact string) bool {
	mentions := func(m *Message) bool {
		inCall := func(call Call) bool { return strings.Contains(call.Arguments, fact) }
		return strings.Contains(m.Text, fact) || slices.ContainsFunc(m.Calls, inCall)
	}
	onPath := func(e Entry) bool { return e.Message != nil && mentions(e.Message) }
	return slices.ContainsFunc(c.hidden, mentions) && !slices.ContainsFunc(c.path, onPath)
}
