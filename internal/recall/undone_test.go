package recall_test

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/recall"
)

func TestWhatWasUndoneCannotBeRecalled(t *testing.T) {
	v := compacted(20, "The zebra is called Ida.")
	var used recall.Index
	lab.Equal(t, "passages before", len(used.ForRequest(v, "zebra?")), 1)
	v = v.With(chat.Entry{Kind: chat.KindUndo, Target: 1})
	lab.Equal(t, "passages from the same index", len(used.ForRequest(v, "zebra?")), 0)
	lab.Equal(t, "passages from a new one", recalled(v, "zebra?"), "")
	_, err := used.Answer(v, `{"number":1}`)
	lab.Fails(t, err, "no message #1")
}
