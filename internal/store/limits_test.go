package store_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestATagIsRefusedPastItsLength(t *testing.T) {
	s, longest := open(t, t.TempDir()), strings.Repeat("é", 40)
	id := keep(t, s, chat.Conversation{}, said("Hello."))
	lab.OK(t, s.Tag(t.Context(), id, "a, "+longest))
	lab.Fails(t, s.Tag(t.Context(), id, longest+"s"), "may have 40 characters")
	lab.Fails(t, s.AddTags(t.Context(), []string{id}, longest+"s"), "may have 40 characters")
	lab.Equal(t, "its tags", strings.Join(lab.Must(s.Conversation(t.Context(), id))(t).Tags, ","), "a,"+longest)
}

func TestAMessageIsSearchedUpToItsLimits(t *testing.T) {
	const bytes, distinct = 4 << 20, 50_000
	s := open(t, t.TempDir())
	var numbers strings.Builder
	for i := range distinct + 1 {
		fmt.Fprint(&numbers, 100_000+i, " ")
	}
	long := strings.Repeat(" ", bytes-len("within")) + "within beyond"
	mustImport(t, s, "", "", numbered(said(long), said(numbers.String())))
	checkFound(t, s, map[string]string{"within": "[1]", "beyond": "[]", "149999": "[2]", "150000": "[]"})
}

func TestASearchStopsCheckingPhrasesAndLosesNoHit(t *testing.T) {
	const checked = 100
	s := open(t, t.TempDir())
	pieces := slices.Repeat([]chat.Message{said("潮汐，汐站")}, checked+1)
	mustImport(t, s, "", "", numbered(append([]chat.Message{said("潮汐站")}, pieces...)...))
	lab.Equal(t, "hits", found(t, s, "潮汐站"), "[2 1]")
}

func TestMessagesAreExcludedOneByOneUpToALimit(t *testing.T) {
	const limit = 1000
	s := open(t, t.TempDir())
	var about chat.Conversation
	for seq := 1; seq < limit; seq++ {
		about.ExcludedMessages = append(about.ExcludedMessages, seq)
	}
	id := keep(t, s, about, said("Hello."))
	lab.OK(t, s.Exclude(t.Context(), id, limit, true))
	lab.Fails(t, s.Exclude(t.Context(), id, limit+1, true), "1,000 messages", "Exclude all of it")
}
