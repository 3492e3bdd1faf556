package window_test

import (
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
)

// count charges four bytes a token, so that sizes in these tests can be read off.
func count(text string) int { return (len(text) + 3) / 4 }

func filler(tokens int) string { return strings.Repeat("word", tokens) }

// log builds a conversation, and makes room in it as package compact would with a model that always answers.
type log struct {
	rules window.Rules
	path  []chat.Entry
	fixed int
	plans []window.Plan
}

func newLog(size int) *log {
	template := chat.Template{Tools: true, ParallelCalls: true, PerMessage: 4, PerCall: 6, PerObservation: 6}
	return &log{fixed: 100, rules: window.Rules{
		Model: chat.Model{Window: size, Template: template}, Policy: window.Default(), Setup: chat.Setup{System: "Be brief."}, Count: count,
	}}
}

func (l *log) add(entries ...chat.Entry) *log {
	l.path = chat.Extend(l.path, entries...)
	return l
}

func (l *log) user(text string) *log {
	return l.add(chat.Said(chat.Message{Role: chat.User, Text: text}))
}

func (l *log) reply(text string) *log {
	return l.add(chat.Said(chat.Message{Role: chat.Assistant, Text: text}))
}

// step adds a reply with one call for each size, and their results.
func (l *log) step(tool string, sizes ...int) *log {
	reply := chat.Message{Role: chat.Assistant}
	var results []chat.Entry
	for i, size := range sizes {
		id := fmt.Sprint("c", len(l.path), "-", i)
		reply.Calls = append(reply.Calls, chat.Call{ID: id, Name: tool, Arguments: `{"path":"` + id + `"}`})
		results = append(results, chat.Said(chat.Message{Role: chat.Tool, CallID: id, Tool: tool, Text: (id + filler(size))[:4*size]}))
	}
	return l.add(chat.Said(reply)).add(results...)
}

func (l *log) steps(n int, tool string, size int) *log {
	for range n {
		l.step(tool, size)
	}
	return l
}

func (l *log) turns(n, size int) *log {
	for range n {
		l.user(filler(size)).reply(filler(size))
	}
	return l
}

func (l *log) view() *window.View {
	rules := l.rules
	rules.Policy = rules.Policy.For(l.path)
	return window.Replay(l.path, rules)
}

func (l *log) load() window.Load {
	return window.Load{System: l.fixed, Used: l.fixed + l.view().Size()}
}

func (l *log) plan(moment window.Moment) window.Plan { return l.view().Plan(l.load(), moment) }

// makeRoom goes down the ladder, and returns the last plan. Each summary is as long as it may be.
func (l *log) makeRoom(moment window.Moment) window.Plan {
	if clips := l.view().Arrivals(l.fixed); clips != nil {
		l.add(chat.Entry{Kind: chat.KindClip, Clips: clips})
	}
	for range 12 {
		plan := l.plan(moment)
		entry, ledger := plan.Entry(), filler(max(plan.Ledger-window.LedgerFrame, 0))
		switch {
		case !plan.Changes():
			return plan
		case plan.Cut != nil:
			entry.Compaction.Summary, entry.Compaction.Ledger = filler(min(plan.Cut.SummaryTokens, l.rules.Policy.SummaryChars/4)), ledger
		case plan.Mask != nil:
			entry.Mask.Ledger = ledger
		}
		l.add(entry)
		l.plans = append(l.plans, plan)
		if plan.Cut != nil && l.load().Used <= l.view().Limit(l.fixed) {
			return plan
		}
	}
	panic(fmt.Sprintf("the ladder has no end: %+v", l.plans[len(l.plans)-4:]))
}

func (l *log) text() string {
	var all strings.Builder
	for _, m := range l.view().Messages() {
		fmt.Fprintf(&all, "%s: %s %s %v\n", m.Role, m.Reasoning, m.Text, m.Calls)
	}
	return all.String()
}

func (l *log) roles() string {
	var roles []string
	for _, m := range l.view().Messages() {
		roles = append(roles, string(m.Role))
	}
	return strings.Join(roles, " ")
}

func (l *log) cuts() (n int) {
	for _, plan := range l.plans {
		if plan.Cut != nil {
			n++
		}
	}
	return n
}
