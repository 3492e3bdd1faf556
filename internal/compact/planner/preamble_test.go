package planner_test

import (
	"strings"
	"testing"

	"precis/internal/compact/planner"
	"precis/internal/lab"
)

func TestTheBriefGivesWayWhereItWouldCrowdOutTheSummary(t *testing.T) {
	keepsBrief := func(lastResult int) bool {
		l := newLog(8192).user(filler(900)).steps(4, "list_files", 500).reply("Go on?").user("Yes.")
		return l.step("list_files", lastResult).plan(planner.Asked).Cut.Brief != 0
	}
	lab.Equal(t, "beside a tail of half the space", keepsBrief(3500), true)
	lab.Equal(t, "beside a tail of two thirds", keepsBrief(4700), false)
}

func TestALongChatThatComesToUseAToolHasNoOpening(t *testing.T) {
	opening := func(turns int) int {
		l := proxied(16384).turns(turns, 20).user("Go.").steps(12, "bash", 400)
		return len(l.plan(planner.Asked).Cut.Opening)
	}
	lab.Equal(t, "after eight turns", opening(8), 17)
	lab.Equal(t, "after twenty", opening(20), 0)
}

func TestASummaryStopsAtTheFilesThatGoWithTheRequest(t *testing.T) {
	const filesSeq = 21
	stopsAtFiles := func(reply string, turnsBetween int) bool {
		l := proxied(16384)
		for range 10 {
			l.user(filler(500)).answer(filler(500))
		}
		l.user(files(listings["fences"], 200)).reply(reply).turns(turnsBetween, 5).user("Change a.go.")
		return l.plan(planner.Asked).Cut.Seq == filesSeq
	}
	canned := strings.Repeat("Understood. ", 20)
	lab.Equal(t, "a canned reply, and a turn between", stopsAtFiles(canned, 1), true)
	lab.Equal(t, "a long reply", stopsAtFiles(canned+canned, 1), false)
	lab.Equal(t, "files of long ago", stopsAtFiles(canned, 4), false)
}
