package views_test

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/lab"
	"precis/views"
)

func TestTheThreadShowsThatAuditModeLiftsMasks(t *testing.T) {
	log := chat.Extend(nil,
		chat.Said(chat.Message{Role: chat.Tool, Tool: "bash", Text: "A result."}),
		chat.Entry{Kind: chat.KindMask, Mask: &chat.Mask{Masked: []chat.Masked{{Seq: 1, Tokens: 300}}}},
		chat.Entry{Kind: chat.KindSettings, Settings: []byte(`{"audit":true}`)})
	news := func(seq int) string {
		return views.String(views.EntryUpdate(views.NewThread("c", log, seq, window.Default()), &log[seq-1]))
	}
	lab.Contains(t, news(2), "A result.", `data-marker="mask"`)
	lab.Contains(t, news(3), "A result.")
	lab.Lacks(t, news(3), `data-marker="mask"`)
}
