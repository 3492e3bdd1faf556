package recall_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/lab"
)

func TestOnlyAShortAnswerToARepeatedReadIsAPointer(t *testing.T) {
	read := func(bytes int) []chat.Entry {
		call := chat.Call{ID: "c", Name: "read_file", Arguments: `{"path":"a.go"}`}
		return []chat.Entry{
			chat.Said(chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}}),
			chat.Said(chat.Message{Role: chat.Tool, CallID: call.ID, Tool: call.Name, Text: strings.Repeat("a", bytes)}),
		}
	}
	for _, c := range []struct{ first, second, rereads int }{
		{first: 900, second: 300, rereads: 1},
		{first: 400, second: 300},  // much the same length
		{first: 9000, second: 600}, // the file has shrunk
	} {
		v := compacted(1).With(read(c.first)...).With(chat.Said(chat.Message{Role: chat.User, Text: "Again."}))
		v = v.With(chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: len(v.Path)}})
		lab.Equal(t, fmt.Sprint("rereads for ", c), len(recall.Rereads(v.With(read(c.second)...))), c.rereads)
	}
}
