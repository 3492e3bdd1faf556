package planner_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

// work adds steps in which the model says more than the tool does, so that masks cannot make room.
func (l *log) work(steps int) *log {
	for range steps {
		at := len(l.path)
		l.call("bash", fmt.Sprintf(`{"command":"make target%d"}`, at), filler(100))
		l.path[at].Message.Text = filler(300)
		l.makeRoom(planner.BeforeCall)
	}
	return l
}

func (l *log) summaries() (n int) {
	for _, plan := range l.plans {
		if plan.Summarises() {
			n++
		}
	}
	return n
}

func (l *log) journal() string {
	_, journal := l.view().Compaction.Compaction.Parts()
	return journal
}

func TestOldStepsAreFoldedAndTheJournalGrowsAtItsEnd(t *testing.T) {
	l := newLog(8192).user("Mend the build.").work(20)
	for range 60 {
		before, _, _ := strings.Cut(l.text(), "[Exact facts")
		before, _, _ = strings.Cut(before, "[End of journal")
		lab.True(t, strings.HasPrefix(l.work(1).text(), before), "the prompt changed within %q", before)
	}
	lab.Above(t, "folds", l.cuts(), 3)
	lab.Equal(t, "summaries", l.summaries(), 0)
	lab.Contains(t, l.text(), "Mend the build.\n\n[Journal", "\n#3 bash(make target1) → ok\n")
	lab.Equal(t, "lines", strings.Count(l.journal(), "\n"), l.view().Compaction.Compaction.Journal.Steps)
}

func TestAJournalThatOutgrowsItsShareIsSummarised(t *testing.T) {
	l := newLog(4096).user("Mend the build.")
	for l.summaries() == 0 && len(l.path) < 1000 {
		l.work(1)
	}
	lab.Above(t, "folds before it", l.cuts(), 5)
	lab.Lacks(t, l.text(), "[Journal")
	lab.Contains(t, l.work(20).text(), "Mend the build.\n\n[Machine-written summary", "[Journal")
	lab.Equal(t, "summaries", l.summaries(), 1)
}

func TestAFoldKeepsAPersonsWordsAndUnmaskableResults(t *testing.T) {
	steering := "Leave the\nlinker flags alone. " + filler(120)
	l := newLog(16384).user("Mend the build.").work(40).call("list_files", "{}", "1. a.go\n2. "+filler(90))
	l.reply("Shall I go on?").user(steering).work(60)
	lab.Equal(t, "summaries", l.summaries(), 0)
	lab.Contains(t, l.journal(), "user: "+steering, "you replied: Shall I go on?", "1. a.go\n 2. "+filler(90))

	l.makeRoom(planner.Asked)
	lab.Equal(t, "summaries once the button is pressed", l.summaries(), 1)
	lab.Equal(t, "copies of the request", strings.Count(l.text(), steering), 1)
}

func TestWhatIsSummarisedRatherThanFolded(t *testing.T) {
	for _, settings := range []string{`{"journal":0}`, `{"masking":"off"}`, `{"audit":true}`} {
		l := newLog(8192).add(chat.Entry{Kind: chat.KindSettings, Settings: []byte(settings)}).user("Go.").work(40)
		lab.Above(t, settings, l.summaries(), 0)
		lab.Equal(t, "compactions under "+settings, l.cuts(), l.summaries())
	}
	talk := newLog(8192).user("Look.").step("bash", 300).reply("Seen.").turns(15, 200)
	plan := talk.plan(planner.TurnEnd)
	lab.True(t, plan.Summarises(), "a chat with one call is not summarised: %+v", plan)
}

func TestAFoldIsUndone(t *testing.T) {
	l := newLog(8192).user("Go.")
	for l.cuts() < 2 {
		l.work(1)
	}
	fold := l.view().Compaction
	before := window.Replay(l.path[:fold.Seq-1], l.rules).Text()
	l.add(chat.Entry{Kind: chat.KindUndo, Target: fold.Seq})
	lab.Equal(t, "the view", l.view().Text(), before)
	lab.True(t, !l.makeRoom(planner.BeforeCall).Refused && l.cuts() == 2, "the fold was made again at once")
}

func TestWithCacheShiftALaterFoldOnlyTakesLinesOut(t *testing.T) {
	l := newLog(8192).user("Go.")
	l.rules.Policy.CacheShift = true
	for l.cuts() == 0 {
		l.work(1)
	}
	for l.cuts() < 5 {
		cached := l.view().Sections()
		journal := l.journal()
		l.work(1)
		added := count(strings.TrimPrefix(l.journal(), journal))
		lab.Below(t, "tokens read", l.view().Reread(cached).Unscaled(), 450+added+l.plans[len(l.plans)-1].Ledger+60)
		lab.Equal(t, "copies of the first line", strings.Count(l.text(), "#3 bash("), 1)
	}
	lab.Equal(t, "lines in view", strings.Count(l.text(), " → "), l.view().Compaction.Compaction.Journal.Steps)
}

func TestAFoldThatIsNearlyDueIsMadeWhenTheTemplateVoidsTheCache(t *testing.T) {
	folds := func(steps int, oldReasoning bool) bool {
		l := proxied(16384).user("Go.").work(steps)
		l.rules.Model.Template.LiveReasoning, l.rules.Model.Template.OldReasoning = true, oldReasoning
		l.path[1].Message.Reasoning = "First the build."
		return l.answer("Done.").user("Now the tests.").plan(planner.BeforeCall).Cut != nil
	}
	lab.Equal(t, "nearly due", folds(24, false), true)
	lab.Equal(t, "far from due", folds(10, false), false)
	lab.Equal(t, "the template keeps reasoning", folds(24, true), false)
}

func TestALargeFixedPartLeavesRoomToWork(t *testing.T) {
	l := proxied(16384).user("Go.")
	l.fixed = 12000
	for range 40 {
		l.step("bash", 700).makeRoom(planner.BeforeCall)
	}
	lab.Equal(t, "summaries", l.summaries(), 0)
	reread := 0
	for _, plan := range l.plans {
		reread += plan.Reread
	}
	lab.AtMost(t, "tokens read again", reread, 40*700/4)
}

func TestKeepGivesWayWhenItsResultsCannotFit(t *testing.T) {
	l := newLog(8192).user("Go.").steps(5, "bash", 1400)
	l.rules.Policy.Journal = 0
	l.makeRoom(planner.BeforeCall)
	lab.Equal(t, "summaries", l.summaries(), 0)
	lab.Equal(t, "placeholders", strings.Count(l.text(), "MASKED"), 4)
}

func TestAFileJustAskedForGetsTheRoomThatIsThere(t *testing.T) {
	shown := func(l *log, tool string, size int) int {
		l.step(tool, size).makeRoom(planner.BeforeCall)
		messages := l.view().Messages()
		return count(messages[len(messages)-1].Text)
	}
	start := func() *log { return newLog(16384).user("Go.") }
	lab.Equal(t, "a file that fits", shown(start(), "read_file", 9000), 9000)
	lab.AtLeast(t, "one that fits after an edit", shown(start().work(20), "read_file", 9000), 9000)
	lab.Above(t, "one that cannot", shown(start(), "read_file", 90000), 10000)
	lab.Equal(t, "a command's output that fits", shown(start().work(20), "bash", 9000), 9000)
	lab.AtMost(t, "one that cannot", shown(start(), "bash", 90000), 4096)
	lowered := start()
	lowered.rules.Policy.Clip = 10
	lab.AtMost(t, "under a lowered share", shown(lowered, "read_file", 9000), 1638)
}

func (l *log) foldIsNext() bool {
	plan := l.plan(planner.BeforeCall)
	return plan.Cut != nil && !plan.Summarises()
}

func TestAnEditWaitsWhileALargeFileThatWasJustReadStillFits(t *testing.T) {
	l := newLog(16384).user("Go.").steps(10, "bash", 300).step("read_file", 9500)
	lab.Above(t, "tokens", l.load().Used, l.view().Threshold(l.fixed))
	lab.Contains(t, l.step("bash", 100).makeRoom(planner.BeforeCall).Reason, "large file")
	lab.Equal(t, "edits while it fits", len(l.plans), 0)
	l.step("bash", 2500).makeRoom(planner.BeforeCall)
	lab.AtMost(t, "tokens once it does not", l.load().Used, l.view().Limit(l.fixed))
}

// inspect adds steps that each read a report, of which the first has what the task asks for.
func (l *log) inspect(steps int) *log {
	for range steps {
		state := "on time"
		if len(l.path) == 1 {
			state = "OVERDUE"
		}
		report := fmt.Sprintf("Ship: S%d\nState: %s\n%s\n", len(l.path), state, filler(170))
		l.call("read_file", fmt.Sprintf(`{"path":"%d.txt"}`, len(l.path)), report).makeRoom(planner.BeforeCall)
	}
	return l
}

func TestFindingsAndTheLastStepsOutliveMasksAndFolds(t *testing.T) {
	l := newLog(2048).user("Which ships are overdue?").inspect(3)
	wasMasked := false
	for l.cuts() == 0 {
		text := l.inspect(1).text()
		lab.AtLeast(t, "whole results", strings.Count(text, filler(170)), 3)
		masked := strings.Contains(text, "tokens]\nShip: S1\nState: OVERDUE")
		folded := strings.Contains(text, "→ Ship: S1 | State: OVERDUE")
		lab.True(t, masked || folded || strings.Contains(text, "OVERDUE\n"+filler(170)), "the finding is gone: %s", text)
		wasMasked = wasMasked || masked
	}
	lab.True(t, wasMasked, "it was folded without having been masked")
	lab.Equal(t, "summaries", l.summaries(), 0)
}

func TestALongTaskInASmallWindowThinsTheJournalAndAsksForNoSummary(t *testing.T) {
	steering := "Keep this:\n#3 bash(make target1) → as it was"
	l := proxied(4096).user("Mend the build. " + filler(2000)).work(10).reply("Go on?").user(steering)
	for range 100 {
		l.work(1)
		lab.AtMost(t, "tokens", l.load().Used, l.view().Limit(l.fixed))
	}
	lab.Equal(t, "summaries", l.summaries(), 0)
	lab.Contains(t, l.journal(), "(Some older lines are left out.)\n", "user: "+steering+"\n", " → ok\n")
	lab.Lacks(t, l.journal(), "target1) → ok", "Go on?")
	lab.Equal(t, "steps listed", strings.Count(l.journal(), " → ok"), l.view().Compaction.Compaction.Journal.Steps)
	lab.Contains(t, l.text(), "[Exact facts")
}

func TestFindingsAreSummarisedRatherThanThinned(t *testing.T) {
	l := newLog(2048).user("Which ships are overdue?")
	for l.summaries() == 0 && len(l.path) < 400 {
		if l.inspect(1); l.summaries() == 0 {
			lab.Contains(t, l.text(), "OVERDUE")
		}
	}
	lab.Equal(t, "summaries", l.summaries(), 1)
}
