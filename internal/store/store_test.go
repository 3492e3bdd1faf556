package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

func open(t testing.TB, dir string) *store.Store {
	s := lab.Must(store.Open(t.Context(), dir))(t)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func numbered(messages ...chat.Message) (log []chat.Entry) {
	for _, m := range messages {
		e := chat.Said(m)
		e.At = time.Now().UTC().Truncate(time.Millisecond)
		log = chat.Extend(log, e)
	}
	return log
}

// databases returns, for each kind, a function that opens the same empty database every time.
func databases(t testing.TB) map[string]func() *store.Store {
	dir, url := filepath.Join(t.TempDir(), "a folder? #1 é"), lab.StartPostgres(t).URL
	return map[string]func() *store.Store{
		"SQLite": func() *store.Store { return open(t, dir) },
		"PostgreSQL": func() *store.Store {
			s := lab.Must(store.OpenPostgres(t.Context(), url))(t)
			t.Cleanup(func() { _ = s.Close() })
			return s
		},
	}
}

func TestBothDatabases(t *testing.T) {
	for kind, reopen := range databases(t) {
		for name, test := range map[string]func(*testing.T, *store.Store, func() *store.Store){
			"a log comes back whole": comesBackWhole, "an append is all or nothing": allOrNothing, "only the unused are swept": swept,
			"search": searched, "an import is stored once": importedOnce, "settings and chains": settingsAndChains, "stars, tags and the temporary": filed,
		} {
			t.Run(kind+"/"+name, func(t *testing.T) { test(t, reopen(), reopen) })
		}
	}
}

func comesBackWhole(t *testing.T, s *store.Store, reopen func() *store.Store) {
	c := lab.Must(s.Create(t.Context()))(t)
	log := numbered(append([]chat.Message{{Role: chat.User, Text: "  First\nwords \x00 '; DROP TABLE entries"}}, lab.Seed(1).Messages(30)...)...)
	lab.OK(t, s.Append(t.Context(), c.ID, log[:5]))
	lab.OK(t, s.Append(t.Context(), c.ID, log[5:]))
	lab.OK(t, s.Close())

	s = reopen()
	lab.True(t, reflect.DeepEqual(lab.Must(s.Log(t.Context(), c.ID, 0))(t), log), "the log has changed")
	lab.Equal(t, "entries after the fifth", len(lab.Must(s.Log(t.Context(), c.ID, 5))(t)), len(log)-5)
	c = lab.Must(s.Conversation(t.Context(), c.ID))(t)
	lab.Equal(t, "messages", c.Messages, len(log))
	lab.Contains(t, c.Title, "First words")

	lab.OK(t, errors.Join(s.Rename(t.Context(), c.ID, "Mine", true), s.Rename(t.Context(), c.ID, "The model's", false), s.Archive(t.Context(), c.ID, true)))
	lab.Equal(t, "the archived title", lab.Must(s.List(t.Context(), store.Filter{Archived: true}, 0, 10))(t)[0].Title, "Mine")
}

func allOrNothing(t *testing.T, s *store.Store, _ func() *store.Store) {
	c, log := lab.Must(s.Create(t.Context()))(t), numbered(lab.Seed(1).Messages(5)...)
	lab.Fails(t, s.Append(t.Context(), c.ID, append(log, log[0])))
	lab.Equal(t, "entries", len(lab.Must(s.Log(t.Context(), c.ID, 0))(t)), 0)
	lab.Equal(t, "messages", lab.Must(s.Conversation(t.Context(), c.ID))(t).Messages, 0)
	lab.Fails(t, s.Append(t.Context(), "nobody", log), "There is no conversation")
	_, err := s.Conversation(t.Context(), "\x00\xff")
	lab.Fails(t, err, "There is no conversation")
}

func swept(t *testing.T, s *store.Store, _ func() *store.Store) {
	unused, used := lab.Must(s.Create(t.Context()))(t), lab.Must(s.Create(t.Context()))(t)
	lab.OK(t, s.Append(t.Context(), used.ID, chat.Extend(nil, chat.Entry{Kind: chat.KindSettings, Settings: []byte("{}")})))
	lab.OK(t, s.Sweep(t.Context(), time.Now().Add(time.Hour)))
	lab.Must(s.Conversation(t.Context(), used.ID))(t)
	_, err := s.Conversation(t.Context(), unused.ID)
	lab.Fails(t, err, "There is no conversation")
}

func filed(t *testing.T, s *store.Store, _ func() *store.Store) {
	var ids [4]string
	for i := range ids {
		if ids[i] = lab.Must(s.Create(t.Context()))(t).ID; i == 3 {
			lab.OK(t, s.MakeTemporary(t.Context(), ids[i]))
		}
		log := numbered(chat.Message{Role: chat.User, Text: fmt.Sprint(i, " filed")})
		log[0].At = time.UnixMilli(int64(i))
		lab.OK(t, s.Append(t.Context(), ids[i], log))
		lab.OK(t, s.Tag(t.Context(), ids[i], []string{" Work,,ÉTÉ , work", "work", "workshop,%", "work,secret"}[i]))
	}
	titles := func(tag string) (all string) {
		for _, c := range lab.Must(s.List(t.Context(), store.Filter{Tag: tag}, 0, 10))(t) {
			all += fmt.Sprint(c.Title[:1], c.Tags)
		}
		return all
	}
	lab.Equal(t, "the newest first", titles("WORK"), "1[work]0[work été]")
	lab.OK(t, s.Star(t.Context(), ids[0], true))
	lab.Equal(t, "the starred first", titles("work"), "0[work été]1[work]")
	lab.Equal(t, "no pattern", titles("%"), "2[% workshop]")
	lab.Equal(t, "tags", fmt.Sprint(lab.Must(s.Tags(t.Context(), false))(t)), "[% work workshop été]")
	lab.Fails(t, s.Tag(t.Context(), ids[0], strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz0123456789", ""), ",")), "may have 32 tags")

	lab.Fails(t, s.MakeTemporary(t.Context(), ids[0]), "has begun")
	lab.Equal(t, "expired", fmt.Sprint(lab.Must(s.Expired(t.Context(), time.UnixMilli(3)))(t), lab.Must(s.Expired(t.Context(), time.UnixMilli(4)))(t)), "[] ["+ids[3]+"]")
	for range 2 {
		lab.Equal(t, "hits", len(lab.Must(s.Search(t.Context(), "filed", 0, 10))(t)), 3)
		lab.OK(t, errors.Join(s.Delete(t.Context(), ids[3]), s.Check(t.Context())))
	}
}

func searched(t *testing.T, s *store.Store, _ func() *store.Store) {
	c, words := lab.Must(s.Create(t.Context()))(t), []string{strings.Repeat("x", 9000)}
	for i := range 300_000 {
		words = append(words, "tag"+strconv.FormatInt(int64(i), 36)+"q")
	}
	huge := strings.Join(words, " ")
	lab.OK(t, s.Append(t.Context(), c.ID, numbered(chat.Message{Role: chat.User, Text: "Ærø's CAFÉ, 護照"}, chat.Message{Role: chat.Assistant}, chat.Message{Role: chat.User, Text: "cafeteria " + huge})))
	found := func(query string) (seqs []int) {
		for _, hit := range lab.Must(s.Search(t.Context(), query, 0, 10))(t) {
			seqs = append(seqs, hit.Seq)
		}
		return seqs
	}
	for query, want := range map[string]string{
		"aero cafe": "[1]", "caf": "[3 1]", "護照": "[1]", `cafe' | "&:*`: "[1]", "cafe NOT aero": "[]", "!": "[]",
		"aero caf": "[1]", "cafeteria tag": "[3]", "tagzz": "[3]", "aero tag": "[]", "cafx": "[]",
	} {
		lab.Equal(t, query, fmt.Sprint(found(query)), want)
	}
	lab.OK(t, s.Delete(t.Context(), c.ID))
	lab.Equal(t, "found after a delete", len(found("cafe")), 0)
}

func importedOnce(t *testing.T, s *store.Store, _ func() *store.Store) {
	log, ids := numbered(lab.Seed(1).Messages(2)...), map[string]bool{}
	for _, want := range []bool{true, false} {
		id, fresh, err := s.Import(t.Context(), chat.Conversation{}, "an origin", log)
		lab.True(t, err == nil && fresh == want, "fresh: %t, %v", fresh, err)
		ids[id] = true
	}
	lab.Equal(t, "ids", len(ids), 1)
}

func settingsAndChains(t *testing.T, s *store.Store, _ func() *store.Store) {
	secret := lab.Must(s.Secret(t.Context()))(t)
	lab.True(t, len(secret) >= 26 && secret == lab.Must(s.Secret(t.Context()))(t), "the secret %q does not last", secret)
	lab.OK(t, errors.Join(s.Set(t.Context(), "a", "1"), s.Set(t.Context(), "a", "2")))
	lab.Equal(t, "the setting", lab.Must(s.Setting(t.Context(), "a"))(t), "2")
	c, log := lab.Must(s.Create(t.Context()))(t), numbered(lab.Seed(1).Messages(2)...)
	log[1].Chain = "link"
	lab.OK(t, s.Append(t.Context(), c.ID, log))
	lab.Equal(t, "the place", lab.Must(s.Chained(t.Context(), "link"))(t), store.Place{Conversation: c.ID, Seq: 2})
}

// BenchmarkAppend has sixteen conversations each append one message at a time, durably.
func BenchmarkAppend(b *testing.B) {
	for kind, reopen := range databases(b) {
		s := reopen()
		b.Run(kind, func(b *testing.B) {
			b.SetParallelism(8)
			b.RunParallel(func(loop *testing.PB) {
				c, r := lab.Must(s.Create(b.Context()))(b), lab.Seed(1)
				for seq := 1; loop.Next(); seq++ {
					e := chat.Said(chat.Message{Role: chat.User, Text: r.Prose(100)})
					e.Seq, e.Parent = seq, seq-1
					lab.OK(b, s.Append(b.Context(), c.ID, []chat.Entry{e}))
				}
			})
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "appends/s")
		})
	}
}

func TestAFileThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	run := func(statement string) func(string) {
		return func(path string) {
			db := lab.Must(sql.Open("sqlite", path))(t)
			lab.Must(db.ExecContext(t.Context(), statement))(t)
			lab.OK(t, db.Close())
		}
	}
	for want, spoil := range map[string]func(path string){
		"use a newer Précis":         run("PRAGMA user_version = 999"),
		"belongs to another program": run("PRAGMA application_id = 7"),
		"put a backup in its place":  func(path string) { lab.OK(t, os.WriteFile(path, []byte(lab.Seed(1).Prose(900)), 0o600)) },
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, store.File)
		lab.OK(t, open(t, dir).Close())
		spoil(path)
		before := lab.Must(os.ReadFile(path))(t)
		_, err := store.Open(t.Context(), dir)
		lab.Fails(t, err, want)
		lab.True(t, string(before) == string(lab.Must(os.ReadFile(path))(t)), "%s: the file was changed", want)
	}
}
