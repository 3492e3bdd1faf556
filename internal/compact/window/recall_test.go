package window_test

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func (l *log) askAndRecall() *log {
	passages := []chat.Passage{{Seq: 1, Speaker: "user", Text: "The key is blue. " + filler(100)}}
	return l.user("Which key?").add(chat.Entry{Kind: chat.KindRecall, Passages: passages})
}

func TestARecallLeavesTheViewOnceItHasBeenAnswered(t *testing.T) {
	l := newLog(8192).user("Hello.").reply("Hello.").askAndRecall()
	lab.Contains(t, l.text(), "The key is blue.")
	lab.Lacks(t, l.reply("The blue one.").text(), "The key is blue.")
	lab.Lacks(t, newLog(8192).askAndRecall().reply(filler(150)).text(), "The key is blue.")
	lab.True(t, l.view().RecallLeft(), "the engine would not read ahead")
}

func TestARecallStaysWhereLeavingWouldCostMore(t *testing.T) {
	lab.Contains(t, newLog(8192).askAndRecall().reply(filler(300)).text(), "The key is blue.")
	lab.Contains(t, newLog(8192).askAndRecall().result("ok", false).reply("Done.").text(), "The key is blue.")
	hybrid := newLog(8192)
	hybrid.rules.Model.Rollback = chat.ToCheckpoint
	lab.Contains(t, hybrid.askAndRecall().reply("The blue one.").text(), "The key is blue.")
}
