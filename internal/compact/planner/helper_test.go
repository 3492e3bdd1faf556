package planner_test

import (
	"context"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
)

// count charges four bytes a token, so that sizes in these tests can be read off.
func count(text string) int { return (len(text) + 3) / 4 }

func filler(tokens int) string { return strings.Repeat("word", tokens) }

// log builds a conversation, and makes room in it with the real ladder and a model that always answers.
type log struct {
	rules window.Rules
	path  []chat.Entry
	fixed int
	plans []planner.Plan // those that changed the view, but for clips on arrival

	rejectedAt int
}

func newLog(size int) *log {
	template := chat.Template{Tools: true, ParallelCalls: true, PerMessage: 4, PerCall: 6, PerObservation: 6}
	return &log{fixed: 100, rules: window.Rules{
		Model:  chat.Model{Window: size, Template: template},
		Policy: window.Default(),
		Setup:  chat.Setup{System: "Be brief."},
		Count:  count,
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
		result := chat.Message{Role: chat.Tool, CallID: id, Tool: tool, Text: (id + filler(size))[:4*size]}
		results = append(results, chat.Said(result))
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
	return window.Load{System: l.fixed, Used: l.fixed + l.view().Size().Unscaled()}
}

func (l *log) plan(moment planner.Moment) planner.Plan {
	return planner.New(l.view(), l.load(), moment).Plan()
}

// makeRoom goes down the ladder, and returns the last plan. Each summary is as long as it may be.
func (l *log) makeRoom(moment planner.Moment) (last planner.Plan) {
	run := ladder.Ladder{
		Fixed: l.fixed,
		Count: ladder.Estimating(window.Load{System: l.fixed}, 1),
		Summarise: func(_ context.Context, task ladder.Task) (ladder.Summary, error) {
			return ladder.Summary{Text: filler(min(task.Cut.SummaryTokens, l.rules.Policy.SummaryChars/4))}, nil
		},
		Carry: ladder.LikelyCarry,
		Decided: func(d ladder.Decision) {
			last = d.Plan
			if d.Plan.Changes() && !d.Arrival {
				l.plans = append(l.plans, d.Plan)
			}
		},
		RejectedAt: l.rejectedAt,
	}
	prompt, err := run.Descend(context.Background(), l.view(), moment)
	if err != nil && !last.Refused {
		panic(fmt.Sprintf("the ladder has no end: %v: %+v", err, last))
	}
	l.path = prompt.View.Path
	l.rejectedAt = run.RejectedAt
	return last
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
