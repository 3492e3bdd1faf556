package store_test

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

// longLog returns a log of about so many bytes, whose first message is word, with that as its chain.
func longLog(word string, bytes int) []chat.Entry {
	random := lab.Seed(1)
	messages := []chat.Message{said(word)}
	for size := 0; size < bytes; {
		text := random.Prose(300)
		messages = append(messages, said(text))
		size += len(text)
	}
	log := numbered(messages...)
	log[0].Chain = word
	return log
}

// severalBatches is the size in bytes of a log that takes a few transactions.
const severalBatches = 400 << 10

// interrupted is a context that ends once it has been asked so many times.
type interrupted struct {
	context.Context
	after int
	mu    sync.Mutex // database/sql also asks, from goroutines of its own
}

func (c *interrupted) Err() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.after--
	if c.after < 0 {
		return context.Canceled
	}
	return nil
}

// importPart stores the first two batches of a log.
func importPart(t *testing.T, s *store.Store, id, origin string, log []chat.Entry) {
	_, _, err := s.Import(&interrupted{Context: t.Context(), after: 2}, chat.Conversation{ID: id}, origin, log)
	lab.Fails(t, err, "canceled")
}

func mustImport(t testing.TB, s *store.Store, id, origin string, log []chat.Entry) (storedAs string, fresh bool) {
	storedAs, fresh, err := s.Import(t.Context(), chat.Conversation{ID: id}, origin, log)
	lab.OK(t, err)
	return storedAs, fresh
}

func wantWhole(t *testing.T, s *store.Store, id string, log []chat.Entry) {
	t.Helper()
	lab.True(t, reflect.DeepEqual(lab.Must(s.Log(t.Context(), id, 0))(t), log), "the log has changed")
	lab.Equal(t, "messages", lab.Must(s.Conversation(t.Context(), id))(t).Messages, len(log))
	lab.Equal(t, "hits for its first word", found(t, s, log[0].Message.Text), "[1]")
}

func importedOnce(t *testing.T, open opener) {
	s := open(t)
	log := numbered(lab.Seed(1).Messages(2)...)
	id, fresh := mustImport(t, s, "", "an origin", log)
	lab.True(t, fresh, "the first import was passed over")
	again, fresh := mustImport(t, s, "", "an origin", log)
	lab.True(t, !fresh, "the second import was stored")
	lab.Equal(t, "the id", again, id)
}

func importedBeside(t *testing.T, open opener) {
	s := open(t)
	log := numbered(said("one"), said("two"))
	mustImport(t, s, "versions", "shorter", log[:1])
	id, _ := mustImport(t, s, "versions", "longer", log)
	lab.Equal(t, "entries of the shorter", len(lab.Must(s.Log(t.Context(), "versions", 0))(t)), 1)
	lab.Equal(t, "entries of the longer", len(lab.Must(s.Log(t.Context(), id, 0))(t)), 2)

	mustImport(t, s, "parted", "ours", numbered(said("one"), said("two"), said("three")))
	ours := lab.Must(s.Log(t.Context(), "parted", 0))(t)
	_, fresh := mustImport(t, s, "parted", "an older copy", ours[:2])
	lab.True(t, !fresh, "the start of our own log was stored again")
	theirs := slices.Clone(ours[:2])
	theirs[1].Message = &chat.Message{Role: chat.User, Text: "elsewhere"}
	id, fresh = mustImport(t, s, "parted", "theirs", theirs)
	lab.True(t, fresh && id != "parted", "a shorter copy that went on elsewhere was passed over")
	lab.Equal(t, "its last words", lab.Must(s.Log(t.Context(), id, 0))(t)[1].Message.Text, "elsewhere")
	again, _ := mustImport(t, s, "parted", "theirs", theirs)
	lab.Equal(t, "its id the next time", again, id)

	lab.OK(t, s.Relate(t.Context(), id, "", "a run"))
	lab.OK(t, s.Relate(t.Context(), id, "", "another run"))
	lab.Equal(t, "the session that it got", lab.Must(s.Conversation(t.Context(), id))(t).Session, "a run")
}

func importedAgain(t *testing.T, open opener) {
	ctx := t.Context()
	s := open(t)
	for id, origin := range map[string]string{"fromafile": "a file's hash", "fromacopy": ""} {
		log := longLog(id, severalBatches)
		importPart(t, s, id, origin, log)

		_, err := s.Conversation(ctx, id)
		lab.Fails(t, err, "There is no conversation")
		lab.Fails(t, appendText(t, s, id, len(log), "more"), "There is no conversation")
		lab.Equal(t, "entries", len(lab.Must(s.Log(ctx, id, 0))(t)), 0)
		lab.Equal(t, "hits", found(t, s, id), "[]")
		lab.Equal(t, "places of its chain", len(lab.Must(s.Chained(ctx, id, 1))(t)), 0)
		listed := lab.Must(s.List(ctx, store.Filter{}, 0, 100))(t)
		lab.True(t, !slices.ContainsFunc(listed, func(c chat.Conversation) bool { return c.ID == id }), "it is listed")

		storedAs, fresh := mustImport(t, s, id, origin, log)
		lab.True(t, fresh, "a part was taken for the whole")
		lab.Equal(t, "the id", storedAs, id)
		wantWhole(t, s, id, log)
	}
}

func importedTogether(t *testing.T, open opener) {
	log := longLog("togetherness", severalBatches)
	var ids [2]string
	var fresh [2]bool
	var errs [2]error
	var imports sync.WaitGroup
	for i := range ids {
		s := open(t)
		imports.Go(func() { ids[i], fresh[i], errs[i] = s.Import(t.Context(), chat.Conversation{}, "shared", log) })
	}
	imports.Wait()
	lab.OK(t, errs[0])
	lab.OK(t, errs[1])
	lab.Equal(t, "the second id", ids[1], ids[0])
	lab.True(t, fresh[0] != fresh[1], "fresh: %v, want one of the two", fresh)
	wantWhole(t, open(t), ids[0], log)
}

func TestAnAbandonedImportIsSweptAfterADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := open(t, dir)
		importPart(t, s, "", "an origin", longLog("abandonware", severalBatches))
		time.Sleep(23 * time.Hour)
		lab.OK(t, s.Sweep(t.Context(), time.Time{}))
		lab.Equal(t, "hidden too early", len(lab.Must(s.Hidden(t.Context()))(t)), 0)
		time.Sleep(2 * time.Hour)
		lab.OK(t, s.Sweep(t.Context(), time.Time{}))
		lab.Contains(t, filesIn(t, dir), "abandonware")
		lab.OK(t, s.Purge(t.Context(), lab.Must(s.Hidden(t.Context()))(t)...))
		lab.Lacks(t, filesIn(t, dir), "abandonware")
	})
}

func TestAnUnfinishedImportIsNotCopied(t *testing.T) {
	s := open(t, t.TempDir())
	importPart(t, s, "", "an origin", longLog("unfinished", severalBatches))
	lab.Equal(t, "copied", lab.Must(s.CopyTo(t.Context(), open(t, t.TempDir())))(t), 0)
}

// BenchmarkAppendBesideAnImport times each append of one conversation while another of 100 MB is imported: by the
// same store, as through the page, and by one with connections of its own, as by the command.
func BenchmarkAppendBesideAnImport(b *testing.B) {
	log := longLog("huge", 100<<20)
	for _, by := range []string{"page", "command"} {
		b.Run(by, func(b *testing.B) {
			var waits []time.Duration
			for b.Loop() {
				dir := b.TempDir()
				server := open(b, dir)
				importer := server
				if by == "command" {
					importer = open(b, dir)
				}
				waits = append(waits, appendsBeside(b, server, importer, log)...)
			}
			slices.Sort(waits)
			b.ReportMetric(waits[len(waits)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(waits[len(waits)*99/100].Seconds()*1000, "p99-ms")
			b.ReportMetric(waits[len(waits)-1].Seconds()*1000, "worst-ms")
		})
	}
}

func appendsBeside(b *testing.B, server, importer *store.Store, log []chat.Entry) (waits []time.Duration) {
	id := create(b, server)
	done := make(chan error, 1)
	go func() {
		_, _, err := importer.Import(b.Context(), chat.Conversation{}, "huge", log)
		done <- err
	}()
	for seq := 1; ; seq++ {
		select {
		case err := <-done:
			lab.OK(b, err)
			return waits
		case <-time.After(50 * time.Millisecond):
		}
		start := time.Now()
		lab.OK(b, appendText(b, server, id, seq, "Stop."))
		waits = append(waits, time.Since(start))
	}
}
