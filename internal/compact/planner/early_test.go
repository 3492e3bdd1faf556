package planner_test

import (
	"fmt"
	"slices"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

func paidRules() window.Rules {
	template := chat.Template{Tools: true, ParallelCalls: true, Structured: true}
	return window.Rules{
		Model:  chat.Model{Window: 200_000, Paid: true, Template: template},
		Policy: window.Default(),
		Count:  func(text string) int { return len(text) / 4 },
	}
}

// withSteps returns a path with so many more steps of a tool loop.
func withSteps(path []chat.Entry, steps int) []chat.Entry {
	if path == nil {
		path = chat.Append(nil, chat.Said(chat.Message{Role: chat.User, Text: "Read the ledger."}))
	}
	for range steps {
		id := fmt.Sprint(len(path))
		call := chat.Call{ID: id, Name: "bash", Arguments: `{"command":"cat ` + id + `.txt"}`}
		words := lab.Seed(len(path))
		path = chat.Append(path,
			chat.Said(chat.Message{Role: chat.Assistant, Text: words.Prose(150), Calls: []chat.Call{call}}),
			chat.Said(chat.Message{Role: chat.Tool, Tool: "bash", CallID: call.ID, Text: words.Prose(450)}))
	}
	return path
}

func planFor(path []chat.Entry, rules window.Rules) planner.Plan {
	v := window.Replay(path, rules)
	return planner.New(v, window.Load{Used: v.Size().Unscaled()}, planner.BeforeCall).Plan()
}

func TestAnEditIsMadeOnceItPaysOrTheCacheHasLapsed(t *testing.T) {
	rules := paidRules()
	short, long := planFor(withSteps(nil, 14), rules), planFor(withSteps(nil, 60), rules)
	lab.True(t, !short.Changes() && long.Changes(), "short: %v; long: %v", short.Changes(), long.Changes())
	rules.CacheExpired = true
	short = planFor(withSteps(nil, 14), rules)
	lab.True(t, short.Changes(), "no edit was made though it was free")
}

func TestTheNextFoldLeavesWhatIsSettled(t *testing.T) {
	var path []chat.Entry
	var settled []chat.Message
	for range 3 {
		path = withSteps(path, 60)
		plan := planFor(path, paidRules())
		lab.True(t, plan.Cut != nil, "no fold was planned")
		path = chat.Append(path, plan.Entry())
		v := window.Replay(path, paidRules())
		same := func(a, b chat.Message) bool { return a.Text == b.Text }
		lab.True(t, slices.EqualFunc(v.Messages()[:len(settled)], settled, same), "the start of the prompt changed")
		lab.True(t, v.StableMessages() > len(settled), "no more than %d messages are settled", len(settled))
		settled = v.Messages()[:v.StableMessages()]
	}
}
