package store_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"precis/internal/chat"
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

// manyWithNumbers imports conversations, each message with a number of its own, and returns their ids and numbers.
func manyWithNumbers(t *testing.T, s *store.Store, conversations int) (ids []string, numbers map[string][]string) {
	numbers = map[string][]string{}
	for owner := range conversations {
		var own []string
		var messages []chat.Message
		for i := range 10 {
			own = append(own, fmt.Sprintf("98765%d%04d", i, owner))
			messages = append(messages, said(own[i]+" "+lab.Seed(owner).Prose(40)))
		}
		id, _ := mustImport(t, s, "", "", numbered(messages...))
		ids, numbers[id] = append(ids, id), own
	}
	return ids, numbers
}

func checkOnlyKept(t *testing.T, s *store.Store, dir string, kept []string, numbers map[string][]string) {
	t.Helper()
	files := filesIn(t, dir)
	for id, own := range numbers {
		for i, number := range own {
			if slices.Contains(kept, id) {
				lab.Equal(t, number, found(t, s, number), fmt.Sprint([]int{i + 1}))
			} else {
				lab.True(t, !strings.Contains(files, number), "%s is still in the files", number)
			}
		}
	}
	// The index has most words without the start that they share with the one before, so the files cannot tell.
	var terms int
	lab.OK(t, anotherProgram(t, dir).QueryRow(`SELECT count(*) FROM terms WHERE term LIKE '98765%'`).Scan(&terms))
	lab.Equal(t, "numbers in the index", terms, 10*len(kept))
	lab.OK(t, s.Check(t.Context()))
}

// Many at once leave the index in another way than one does.
func TestADeleteOfManyLeavesNoWordEither(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	ids, numbers := manyWithNumbers(t, s, 60)
	for _, count := range []int{20, 1, 20, 19} {
		remove(t, s, ids[:count]...)
		ids = ids[count:]
		checkOnlyKept(t, s, dir, ids, numbers)
	}
	var pages int
	lab.OK(t, anotherProgram(t, dir).QueryRow(`SELECT count(*) FROM words_data WHERE length(block) > 50`).Scan(&pages))
	lab.Equal(t, "pages of an index that should be empty", pages, 0)
}

func TestADeleteOfManyGoesOnFromWhereverItWasInterrupted(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	ids, numbers := manyWithNumbers(t, s, 40)
	lab.OK(t, s.Hide(t.Context(), ids[10:]...))
	later := create(t, s)
	for asked := 1; s.Purge(&interrupted{Context: t.Context(), after: asked}, ids[10:]...) != nil; asked++ {
		lab.OK(t, appendText(t, s, later, asked, "Meanwhile."))
	}
	checkOnlyKept(t, s, dir, ids[:10], numbers)
	lab.Equal(t, "hits for what was said meanwhile", len(lab.Must(s.Search(t.Context(), "meanwhile", 0, 99))(t)),
		len(lab.Must(s.Log(t.Context(), later, 0))(t)))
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
