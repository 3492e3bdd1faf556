package planner_test

import (
	"cmp"
	"strings"
	"testing"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/reduce"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

func eager() *log {
	l := newLog(64000)
	l.rules.Policy.Masking = window.Eager
	return l.user("Go.")
}

func TestNewestFiveStayWholeAndOlderBecomePlaceholders(t *testing.T) {
	l := eager().steps(8, "read_file", 300)
	l.makeRoom(planner.BeforeCall)
	lab.Equal(t, "placeholders", strings.Count(l.text(), "MASKED"), 3)
	messages := l.view().Messages()
	lab.Equal(t, "placeholder", messages[3].Text, "[OBSERVATION #3 MASKED: read_file, 300 tokens]")
	lab.Equal(t, "the call stays", messages[2].Calls[0].Arguments, `{"path":"c1-0"}`)
	lab.Equal(t, "the fourth is whole", count(messages[9].Text), 300)
}

func TestWhichToolsAreMaskable(t *testing.T) {
	for tool, want := range map[string]bool{
		"read_file": true, "grep": true, "search_web": true, "bash": true, "never_heard_of": true,
		"list_files": false, "parse_json": false, "query_db": false,
	} {
		lab.Equal(t, tool, eager().steps(8, tool, 300).plan(planner.BeforeCall).Mask != nil, want)
	}
	l := eager().add(chat.Entry{Kind: chat.KindSettings, Settings: []byte(`{"maskable":{"bash":false,"query_db":true}}`)})
	l.steps(2, "bash", 300).steps(7, "query_db", 300).makeRoom(planner.BeforeCall)
	lab.Contains(t, l.text(), "MASKED: query_db")
	lab.Lacks(t, l.text(), "MASKED: bash")
}

func TestOnlyACompactionTakesUnmaskableResults(t *testing.T) {
	l := newLog(8192).user("Go.").steps(20, "list_files", 300)
	l.makeRoom(planner.BeforeCall)
	lab.Equal(t, "compactions", l.cuts(), 1)
	lab.Lacks(t, l.text(), "MASKED")
}

func TestNeverMasksWhatIsUnansweredOrTiny(t *testing.T) {
	l := eager()
	l.rules.Policy.Keep = 0
	l.steps(3, "bash", 5).step("bash", 300, 300, 300, 300, 300, 300, 300)
	lab.Equal(t, "masks", len(l.plan(planner.BeforeCall).Mask), 0)
	lab.Equal(t, "masks once answered", len(l.reply("Done.").plan(planner.TurnEnd).Mask), 7)
}

func TestMaskedBytesNeverChange(t *testing.T) {
	l := eager().steps(8, "bash", 300)
	l.makeRoom(planner.BeforeCall)
	first := l.view().Messages()[3].Text
	l.rules.Count = func(text string) int { return 2 * count(text) } // another model
	l.rules.Policy.Keep = 1
	l.steps(4, "bash", 300).makeRoom(planner.BeforeCall)
	lab.Equal(t, "placeholder", l.view().Messages()[3].Text, first)
}

func TestWhenEachPolicyMasks(t *testing.T) {
	edits := func(masking window.Masking) (masks, first int) {
		l := newLog(16384).user("Go.")
		l.rules.Policy.Masking = masking
		for step := 1; step <= 40; step++ {
			before := len(l.plans)
			l.step("read_file", 500).makeRoom(planner.BeforeCall)
			if len(l.plans) > before && l.plans[before].Mask != nil {
				masks++
				first = cmp.Or(first, step)
			}
		}
		return masks, first
	}
	masks, first := edits(window.Eager)
	lab.Equal(t, "eager masks", masks, 35)
	lab.Equal(t, "the step of the first", first, 6)
	masks, first = edits(window.Batched)
	lab.Equal(t, "batched masks", masks, 1)
	lab.Equal(t, "the step of the first", first, 24)
	masks, _ = edits(window.Off)
	lab.Equal(t, "masks when off", masks, 0)
}

func TestAuditModeLiftsMasks(t *testing.T) {
	l := eager().steps(9, "bash", 300).reply("Done.")
	l.makeRoom(planner.TurnEnd)
	lab.Contains(t, l.text(), "MASKED")

	audit := chat.Said(chat.Message{Role: chat.User, Text: "Tell me all you did."})
	audit.Audit = true
	l.add(audit).steps(2, "bash", 300).makeRoom(planner.BeforeCall)
	lab.Lacks(t, l.text(), "MASKED")
	lab.Contains(t, l.reply("All of it.").text(), "MASKED")

	l.add(chat.Entry{Kind: chat.KindSettings, Settings: []byte(`{"audit":true}`)})
	lab.Lacks(t, l.user("Again.").text(), "MASKED")
}

func TestOldRepliesLoseReasoningAndLongArguments(t *testing.T) {
	l := eager()
	l.rules.Model.Template.LiveReasoning = true
	call := chat.Call{ID: "w", Name: "write_file", Arguments: `{"path":"a.txt","content":"` + filler(500) + `"}`}
	l.add(chat.Said(chat.Message{Role: chat.Assistant, Reasoning: filler(200), Calls: []chat.Call{call}}),
		chat.Said(chat.Message{Role: chat.Tool, CallID: "w", Tool: "write_file", Text: "ok"}))
	lab.Equal(t, "masks while it is recent", len(l.steps(3, "bash", 2).plan(planner.BeforeCall).Mask), 0)
	l.steps(3, "bash", 2).makeRoom(planner.BeforeCall)
	old := l.view().Messages()[2]
	lab.Equal(t, "arguments", old.Calls[0].Arguments, `{"path":"a.txt"}`)
	lab.Equal(t, "reasoning", old.Reasoning, "")
}

func TestReasoningCountsOnlyWhereTheTemplateRendersIt(t *testing.T) {
	size := func(live, old bool, then string) int {
		reply := chat.Message{Role: chat.Assistant, Text: "Done", Reasoning: filler(2000)}
		l := newLog(64000).user("Go.").add(chat.Said(reply))
		l.rules.Model.Template.LiveReasoning, l.rules.Model.Template.OldReasoning = live, old
		if then != "" {
			l.user(then)
		}
		return l.view().Size().Unscaled() / 1000
	}
	lab.Equal(t, "thousands if never rendered", size(false, false, ""), 0)
	lab.Equal(t, "thousands in the live turn", size(true, false, ""), 2)
	lab.Equal(t, "thousands after the turn", size(true, false, "More."), 0)
	lab.Equal(t, "thousands if always rendered", size(true, true, "More."), 2)
}

func TestAHugeResultIsClippedOnArrival(t *testing.T) {
	l := newLog(4096).user("Go.").step("bash", 1)
	l.path[2].Message.Text = "START" + strings.Repeat("é世", 40000) + "END"
	l.makeRoom(planner.BeforeCall)
	shown := l.view().Messages()[3].Text
	lab.True(t, 900 < count(shown) && count(shown) <= 1024, "%d tokens are shown", count(shown))
	lab.True(t, utf8.ValidString(shown), "a character was split")
	lab.Contains(t, shown, "START", "END", "CLIPPED", "[… bytes ")
	lab.Equal(t, "edits after the clip", len(l.plans), 0)
}

func TestABatchSharesOneBudgetAndSmallResultsStayWhole(t *testing.T) {
	l := newLog(8000).user("Go.").step("bash", 100, 1500, 1500, 9000)
	l.makeRoom(planner.BeforeCall)
	total := 0
	for _, m := range l.view().Messages()[3:] {
		total += count(m.Text)
	}
	lab.True(t, 1800 < total && total <= 2000, "the batch takes %d tokens", total)
	lab.Lacks(t, l.view().Messages()[3].Text, "CLIPPED")
	lab.Equal(t, "clips on a second look", len(reduce.Arrivals(l.view(), l.fixed)), 0)
}
