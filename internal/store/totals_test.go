package store_test

import (
	"fmt"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

func totalsOf(t *testing.T, s *store.Store, id string) string {
	c := lab.Must(s.Conversation(t.Context(), id))(t)
	return fmt.Sprint(c.Compactions, " and ", c.Freed)
}

func TestTotalsAreThoseOfTheActiveBranch(t *testing.T) {
	compaction := func(c chat.Compaction) chat.Entry { return chat.Entry{Kind: chat.KindCompaction, Compaction: &c} }
	clip := func(missing int) chat.Entry {
		return chat.Entry{Kind: chat.KindClip, Clips: []chat.Clip{{Seq: 1, Missing: missing}}}
	}
	steps := []struct {
		entry chat.Entry
		want  string
	}{
		{chat.Said(said("Long.")), "0 and 0"},
		{clip(50), "0 and 50"},
		{clip(70), "0 and 70"},
		{compaction(chat.Compaction{Cut: 2, Before: 900, After: 600}), "1 and 370"},
		{compaction(chat.Compaction{Cut: 2, Before: 600, After: 700, Replaces: 4}), "1 and 270"},
		{chat.Entry{Kind: chat.KindUndo, Target: 5}, "1 and 370"},
		{chat.Entry{Kind: chat.KindUndo, Target: 4}, "0 and 70"},
		{chat.Entry{Kind: chat.KindUndo, Target: 7}, "1 and 370"},
		{chat.Entry{Kind: chat.KindBranch, Parent: 2}, "0 and 50"},
	}
	for name, database := range databases {
		t.Run(name, func(t *testing.T) {
			s := database(t)(t)
			id := create(t, s)
			for i, step := range steps {
				e := step.entry
				e.Seq = i + 1
				if e.Parent == 0 {
					e.Parent = i
				}
				lab.OK(t, s.Append(t.Context(), id, []chat.Entry{e}))
				lab.Equal(t, fmt.Sprint("after #", e.Seq), totalsOf(t, s, id), step.want)
			}

			lab.OK(t, s.Miscount(t.Context()))
			lab.OK(t, s.Recount(t.Context()))
			lab.Equal(t, "recounted", totalsOf(t, s, id), "0 and 50")
			lab.OK(t, s.Miscount(t.Context()))
			lab.OK(t, s.Recount(t.Context()))
			lab.Equal(t, "a second recount reads nothing", totalsOf(t, s, id), "9 and 999")
		})
	}
}
