package recall_test

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

func TestWhatWasUndoneCannotBeRecalled(t *testing.T) {
	v := compacted(20, "The zebra is called Ida.")
	var used recall.Index
	lab.Contains(t, window.Quote(used.ForRequest(v, "zebra?")), "Ida")
	v = v.With(chat.Entry{Kind: chat.KindUndo, Target: 1})
	lab.Lacks(t, window.Quote(used.ForRequest(v, "zebra?")), "Ida")
	lab.Lacks(t, quoted(v, "zebra?"), "Ida")
	_, err := used.Answer(v, `{"number":1}`)
	lab.Fails(t, err, "no message #1")
}

func TestARuleThatHasEndedIsNotRecalled(t *testing.T) {
	const rule, question = "Sign as ZEBRA_42.", "What about ZEBRA_42?"
	with := func(sort chat.Sort) *window.View {
		v := compacted(20, rule)
		v.Compaction.Compaction.Statements = []chat.Statement{{Seq: 1, Text: rule, Sort: sort}}
		return v.At(v.Path)
	}
	lab.Contains(t, quoted(with(chat.Rule), question), rule)
	lab.Lacks(t, quoted(with(chat.Withdrawn), question), rule)
	removed := with(chat.Rule).With(chat.Entry{Kind: chat.KindRule, Ends: chat.Statement{Text: rule}.ID()})
	lab.Lacks(t, quoted(removed, question), rule)
}
