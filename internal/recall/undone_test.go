package recall_test

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/recall"
	"precis/internal/window"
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
