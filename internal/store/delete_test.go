package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"precis/internal/lab"
	"precis/internal/store"
)

func remove(t testing.TB, s *store.Store, ids ...string) {
	t.Helper()
	ctx := context.Background() // it may be a clean-up
	lab.OK(t, s.Hide(ctx, ids...))
	lab.OK(t, s.Purge(ctx, ids...))
}

// SQLite moves rows between pages as their neighbours come and go, so each conversation's lie among the others'.
func TestNoCopyOfAWordOutlastsItsConversation(t *testing.T) {
	const conversations, messages = 40, 25
	dir := t.TempDir()
	s, r := open(t, dir), lab.Seed(1)
	secrets := map[string]string{}
	var ids []string
	for i := range conversations {
		ids = append(ids, create(t, s))
		secrets[ids[i]] = fmt.Sprintf("%c%cqzsecret", 'a'+i%26, 'a'+i/26)
	}
	for seq := 1; seq <= messages; seq++ {
		for _, id := range ids {
			lab.OK(t, appendText(t, s, id, seq, strings.Repeat(secrets[id]+" "+r.Prose(5)+" ", 1+r.IntN(12))))
		}
	}
	r.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	for _, id := range ids {
		remove(t, s, id)
		lab.Equal(t, "copies of "+secrets[id], strings.Count(filesIn(t, dir), secrets[id]), 0)
	}
	lab.OK(t, s.Check(t.Context()))
}

// Words that differ only at their ends are whole in the keys of the index's pages.
func TestTheIndexKeepsNoDeletedNumberAndFindsAllOthers(t *testing.T) {
	const conversations, messages, numbersInEach = 4, 30, 60
	dir := t.TempDir()
	s, r := open(t, dir), lab.Seed(1)
	var ids []string
	for range conversations {
		ids = append(ids, create(t, s))
	}
	numbers := map[string][]string{}
	for seq := 1; seq <= messages; seq++ {
		for owner, id := range ids {
			for i := range numbersInEach {
				numbers[id] = append(numbers[id], fmt.Sprintf("98765%05d%d", i*messages+seq, owner))
			}
			lab.OK(t, appendText(t, s, id, seq, strings.Join(numbers[id][(seq-1)*numbersInEach:], " ")))
		}
	}
	r.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	index := anotherProgram(t, dir)
	for i, id := range ids {
		remove(t, s, id)
		files := filesIn(t, dir)
		left := slices.DeleteFunc(numbers[id], func(number string) bool { return !strings.Contains(files, number) })
		lab.Equal(t, "numbers left", strings.Join(left, " "), "")
		lab.OK(t, s.Check(t.Context()))
		for _, other := range ids[i+1:] {
			var hits int
			const count = `SELECT count(*) FROM json_each($1) CROSS JOIN words WHERE words MATCH value`
			list := `["` + strings.Join(numbers[other], `","`) + `"]`
			lab.OK(t, index.QueryRow(count, list).Scan(&hits))
			lab.Equal(t, "numbers of another that are found", hits, len(numbers[other]))
		}
	}
}

func TestADeleteIsUnfinishedWhileTheOldPagesAreRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, ctx := t.TempDir(), t.Context()
		s := open(t, dir)
		id := create(t, s)
		lab.OK(t, appendText(t, s, id, 1, "xylophone"))
		lab.OK(t, s.Tag(ctx, id, "zeppelin"))
		reader := anotherProgram(t, dir)
		lab.Must(reader.Exec("BEGIN; SELECT count(*) FROM entries"))(t)

		lab.OK(t, s.Hide(ctx, id))
		err := s.Purge(ctx, id)
		lab.True(t, errors.Is(err, store.ErrReading), "the error is %v", err)
		lab.Equal(t, "hidden, for the next start", fmt.Sprint(lab.Must(open(t, dir).Hidden(ctx))(t)), "["+id+"]")

		lab.Must(reader.Exec("COMMIT"))(t)
		lab.OK(t, s.Purge(ctx, id))
		lab.Lacks(t, filesIn(t, dir), "xylophone", "zeppelin")
		lab.Equal(t, "hidden in the end", len(lab.Must(s.Hidden(ctx))(t)), 0)
	})
}
