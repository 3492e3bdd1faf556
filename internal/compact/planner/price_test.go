package planner_test

import (
	"encoding/json"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/lab"
)

func TestTheEnginesSpeedsChooseBetweenMaskAndSummary(t *testing.T) {
	l := newLog(16384).user("Go.")
	for range 20 {
		l.reply(filler(250)).user("On.").step("bash", 350)
	}
	l.rules.Model.Speed = chat.Speed{Prompt: 1000, Reply: 10}
	lab.True(t, l.plan(planner.BeforeCall).Cut == nil, "an engine that writes slowly should mask")
	l.rules.Model.Speed = chat.Speed{Prompt: 50, Reply: 25}
	lab.True(t, l.plan(planner.BeforeCall).Cut != nil, "an engine that reads slowly should compact")
}

func TestABatchLeavesAloneWhatWouldCostMoreThanItFrees(t *testing.T) {
	l := newLog(16384).user("Go.").step("bash", 60).turns(10, 250).steps(18, "bash", 400)
	plan := l.plan(planner.BeforeCall)
	lab.True(t, plan.Cut == nil, "it compacts: %+v", plan)
	lab.True(t, plan.Mask[0].Seq > 3, "it masks the oldest result")
	lab.True(t, plan.Reread < 3000, "%d tokens are read again", plan.Reread)
}

func TestTheStaleGoFirst(t *testing.T) {
	l := newLog(16384).user("Go.")
	l.rules.Policy.Keep = 1
	use := func(tool, path string, tokens int) {
		call := chat.Call{ID: "a", Name: tool, Arguments: `{"path":"` + path + `"}`}
		l.add(chat.Said(chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}}),
			chat.Said(chat.Message{Role: chat.Tool, CallID: "a", Tool: tool, Text: tool + path + filler(tokens)}))
	}
	use("read_file", "fresh", 3000)
	for _, path := range []string{"a", "b", "c"} {
		use("read_file", path, 3600)
		use("write_file", path, 1)
	}
	l.reply("Done.").makeRoom(planner.TurnEnd)
	lab.Contains(t, l.text(), "read_filefresh")
	lab.Equal(t, "placeholders", strings.Count(l.text(), "MASKED"), 3)
}

func TestATaskOutlivesTheShortRequestsThatSteerIt(t *testing.T) {
	for _, shift := range []bool{false, true} {
		l := newLog(8192).user("The task: " + filler(600))
		l.rules.Policy.CacheShift = shift
		for range 4 {
			l.steps(3, "list_files", 500).reply("Shall I go on?").user("Yes, go on.")
			for range 12 {
				l.step("list_files", 500).makeRoom(planner.BeforeCall)
			}
		}
		lab.True(t, l.cuts() > 3, "%d compactions", l.cuts())
		lab.Contains(t, l.text(), "The task: "+filler(600), "latest request, word for word]\nYes, go on.")
	}
}

func TestOnlyTheNewestPictureStays(t *testing.T) {
	l := eager()
	l.rules.Model.PerMedia, l.rules.Model.Vision = 700, true
	for range 3 {
		picture := chat.Message{Role: chat.User, Text: "See " + chat.MediaMark, Media: []json.RawMessage{[]byte("{}")}}
		l.reply("Send one.").add(chat.Said(picture))
	}
	lab.Equal(t, "pictures counted", l.view().Size()/700, 3)
	l.reply("Seen.").makeRoom(planner.TurnEnd)
	lab.Equal(t, "pictures counted", l.view().Size()/700, 1)
	lab.Equal(t, "placeholders", strings.Count(l.text(), "See [PICTURE MASKED]"), 2)
}

func TestAnImportedPictureMakesTheEngineFetchNothing(t *testing.T) {
	remote := []json.RawMessage{[]byte(`{"image_url":{"url":"http://site.test/a.png"}}`)}
	l := newLog(4096).add(chat.Said(chat.Message{Role: chat.User, Text: chat.MediaMark, Media: remote}))
	l.rules.Model.Vision = true
	lab.Equal(t, "pictures sent", len(l.view().Messages()[1].Media), 0)
}

func TestAPlanSaysWhatWasWeighed(t *testing.T) {
	plan := newLog(8192).user("Go.").steps(16, "bash", 400).plan(planner.BeforeCall)
	lab.Contains(t, plan.Why, "mask: leaves ", "; fold: leaves ", ", price ")
	lab.Contains(t, newLog(8000).turns(3, 130).plan(planner.Asked).Why, "summary: ", "frees too little")
}

func TestOneOddMeasurementOfSpeedRulesNothingOut(t *testing.T) {
	lab.Equal(t, "writing seems free", planner.ReplyCost(chat.Speed{Prompt: 1, Reply: 1000}), 2)
	lab.Equal(t, "reading seems free", planner.ReplyCost(chat.Speed{Prompt: 1e6, Reply: 1}), 100)
}
