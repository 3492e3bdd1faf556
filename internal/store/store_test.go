package store_test

import (
	"fmt"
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

func create(t testing.TB, s *store.Store) string { return lab.Must(s.Create(t.Context()))(t).ID }

func said(text string) chat.Message { return chat.Message{Role: chat.User, Text: text} }

func numbered(messages ...chat.Message) []chat.Entry {
	entries := make([]chat.Entry, len(messages))
	for i, m := range messages {
		entries[i] = chat.Said(m)
		entries[i].At = time.Now().UTC().Truncate(time.Millisecond)
	}
	return chat.Extend(nil, entries...)
}

// found returns the numbers of the entries that a search finds.
func found(t testing.TB, s *store.Store, query string) string {
	var seqs []int
	for _, hit := range lab.Must(s.Search(t.Context(), query, 0, 10))(t) {
		seqs = append(seqs, hit.Seq)
	}
	return fmt.Sprint(seqs)
}

// opener opens the same database every time.
type opener func(testing.TB) *store.Store

// databases makes an empty database of each kind.
var databases = map[string]func(testing.TB) opener{
	"SQLite": func(t testing.TB) opener {
		dir := filepath.Join(t.TempDir(), "a folder? #1 é")
		return func(t testing.TB) *store.Store { return open(t, dir) }
	},
	"PostgreSQL": func(t testing.TB) opener {
		url := lab.StartPostgres(t).URL
		return func(t testing.TB) *store.Store {
			s := lab.Must(store.OpenPostgres(t.Context(), url))(t)
			t.Cleanup(func() { _ = s.Close() })
			return s
		}
	},
}

func TestBothDatabases(t *testing.T) {
	tests := map[string]func(*testing.T, opener){
		"a log comes back whole":                        comesBackWhole,
		"an append is all or nothing":                   allOrNothing,
		"only the unused are swept":                     swept,
		"search":                                        searched,
		"calls, files and parts of names are found":     foundInside,
		"a phrase is found in one piece":                foundAsPhrase,
		"a syllable, and a name with a sign, are found": foundExactly,
		"an arriving reply is kept until it is dropped": keepsArriving,
		"notes, rules and system prompts are found":     foundBesideMessages,
		"hits come by date":                             foundByDate,
		"every word of a search counts":                 foundByEveryWord,
		"titles and tags are found":                     foundByLabel,
		"pages of hits follow one another":              foundInPages,
		"settings and chains":                           settingsAndChains,
		"stars, tags and the temporary":                 filed,
		"an import is stored once":                      importedOnce,
		"a longer version goes beside a shorter":        importedBeside,
		"an interrupted import is hidden, and goes on":  importedAgain,
		"two imports at once store one copy":            importedTogether,
	}
	for kind, newDatabase := range databases {
		t.Run(kind, func(t *testing.T) {
			open := newDatabase(t)
			for name, test := range tests {
				t.Run(name, func(t *testing.T) { test(t, open) })
			}
		})
	}
}

func comesBackWhole(t *testing.T, open opener) {
	ctx := t.Context()
	s := open(t)
	id := create(t, s)
	awkward := said("  First\nwords \x00 '; DROP TABLE entries")
	log := numbered(append([]chat.Message{awkward}, lab.Seed(1).Messages(30)...)...)
	lab.OK(t, s.Append(ctx, id, log[:5]))
	lab.OK(t, s.Append(ctx, id, log[5:]))
	lab.OK(t, s.Close())

	s = open(t)
	lab.True(t, reflect.DeepEqual(lab.Must(s.Log(ctx, id, 0))(t), log), "the log has changed")
	lab.Equal(t, "entries after the fifth", len(lab.Must(s.Log(ctx, id, 5))(t)), len(log)-5)
	c := lab.Must(s.Conversation(ctx, id))(t)
	lab.Equal(t, "messages", c.Messages, len(log))
	lab.Contains(t, c.Title, "First words")

	lab.OK(t, s.Rename(ctx, id, "Mine", true))
	lab.OK(t, s.Rename(ctx, id, "The model's", false))
	lab.OK(t, s.Archive(ctx, id, true))
	archived := lab.Must(s.List(ctx, store.Filter{Archived: true}, 0, 10))(t)
	lab.Equal(t, "the archived title", archived[0].Title, "Mine")
}

func allOrNothing(t *testing.T, open opener) {
	ctx := t.Context()
	s := open(t)
	id := create(t, s)
	log := numbered(lab.Seed(1).Messages(5)...)
	lab.Fails(t, s.Append(ctx, id, append(log, log[0])))
	lab.Equal(t, "entries", len(lab.Must(s.Log(ctx, id, 0))(t)), 0)
	lab.Equal(t, "messages", lab.Must(s.Conversation(ctx, id))(t).Messages, 0)
	lab.Fails(t, s.Append(ctx, "nobody", log), "There is no conversation")
	_, err := s.Conversation(ctx, "\x00\xff")
	lab.Fails(t, err, "There is no conversation")
}

func swept(t *testing.T, open opener) {
	ctx := t.Context()
	s := open(t)
	unused := create(t, s)
	used := create(t, s)
	lab.OK(t, s.Append(ctx, used, chat.Extend(nil, chat.Entry{Kind: chat.KindSettings, Settings: []byte("{}")})))
	lab.OK(t, s.Sweep(ctx, time.Now().Add(time.Hour)))
	lab.Must(s.Conversation(ctx, used))(t)
	_, err := s.Conversation(ctx, unused)
	lab.Fails(t, err, "There is no conversation")
}

func filed(t *testing.T, open opener) {
	ctx := t.Context()
	s := open(t)
	ids := []string{create(t, s), create(t, s), create(t, s), create(t, s)}
	temporary := ids[3]
	lab.OK(t, s.MakeTemporary(ctx, temporary))
	for i, tags := range []string{" Work,,ÉTÉ , work", "work", "workshop,%", "work,secret"} {
		log := numbered(said(fmt.Sprint(i, " filed")))
		log[0].At = time.UnixMilli(int64(i))
		lab.OK(t, s.Append(ctx, ids[i], log))
		lab.OK(t, s.Tag(ctx, ids[i], tags))
	}
	tagged := func(tag string) (all string) {
		for _, c := range lab.Must(s.List(ctx, store.Filter{Tag: tag}, 0, 10))(t) {
			all += fmt.Sprint(c.Title[:1], c.Tags)
		}
		return all
	}
	lab.Equal(t, "the newest first", tagged("WORK"), "1[work]0[work été]")
	lab.OK(t, s.Star(ctx, ids[0], true))
	lab.Equal(t, "the starred first", tagged("work"), "0[work été]1[work]")
	lab.Equal(t, "no pattern", tagged("%"), "2[% workshop]")
	lab.Equal(t, "tags", fmt.Sprint(lab.Must(s.Tags(ctx, false))(t)), "[% work workshop été]")
	tooMany := strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz0123456789", ""), ",")
	lab.Fails(t, s.Tag(ctx, ids[0], tooMany), "may have 32 tags")

	lab.Fails(t, s.MakeTemporary(ctx, ids[0]), "has begun")
	expired := func(before int64) string {
		return strings.Join(lab.Must(s.Expired(ctx, time.UnixMilli(before), time.Now()))(t), "")
	}
	lab.Equal(t, "expired too early", expired(3), "")
	lab.Equal(t, "expired", expired(4), temporary)
	for range 2 {
		lab.Equal(t, "hits", found(t, s, "filed"), "[1 1 1]")
		remove(t, s, temporary)
		lab.OK(t, s.Check(ctx))
	}
}

func searched(t *testing.T, open opener) {
	s := open(t)
	id := create(t, s)
	words := []string{"cafeteria", strings.Repeat("x", 9000)}
	for i := range 300_000 {
		words = append(words, "tag"+strconv.FormatInt(int64(i), 36)+"q")
	}
	log := numbered(said("Ærø's CAFÉ, 護照"), chat.Message{Role: chat.Assistant}, said(strings.Join(words, " ")))
	lab.OK(t, s.Append(t.Context(), id, log))
	for query, want := range map[string]string{
		"aero cafe":     "[1]",
		"caf":           "[3 1]",
		"護照":            "[1]",
		`cafe' | "&:*`:  "[1]",
		"cafe NOT aero": "[]",
		"!":             "[]",
		"aero caf":      "[1]",
		"cafeteria tag": "[3]",
		"tagzz":         "[3]",
		"aero tag":      "[]",
		"cafx":          "[]",
	} {
		lab.Equal(t, query, found(t, s, query), want)
	}
	remove(t, s, id)
	lab.Equal(t, "found after a delete", found(t, s, "cafe"), "[]")
}

func settingsAndChains(t *testing.T, open opener) {
	ctx := t.Context()
	s := open(t)
	secret := lab.Must(s.Secret(ctx))(t)
	lab.True(t, len(secret) >= 26, "the secret %q is short", secret)
	lab.Equal(t, "the secret, asked for again", lab.Must(s.Secret(ctx))(t), secret)

	lab.OK(t, s.Set(ctx, "a", "1"))
	lab.OK(t, s.Set(ctx, "a", "2"))
	lab.Equal(t, "the setting", lab.Must(s.Setting(ctx, "a"))(t), "2")

	id := create(t, s)
	log := numbered(lab.Seed(1).Messages(2)...)
	log[1].Chain = "c0de"
	lab.OK(t, s.Append(ctx, id, log))
	for start, want := range map[string]int{"c0de": 1, "c0": 1, "c0de1": 0, "c1": 0} {
		places := lab.Must(s.Chained(ctx, start, 8))(t)
		lab.Equal(t, "places for "+start, len(places), want)
		lab.True(t, want == 0 || places[0] == store.Place{Conversation: id, Seq: 2}, "the places are %v", places)
	}
}

// BenchmarkAppend has sixteen conversations each append one message at a time, durably.
func BenchmarkAppend(b *testing.B) {
	for kind, newDatabase := range databases {
		s := newDatabase(b)(b)
		b.Run(kind, func(b *testing.B) {
			b.SetParallelism(8)
			b.RunParallel(func(loop *testing.PB) {
				id := create(b, s)
				random := lab.Seed(1)
				for seq := 1; loop.Next(); seq++ {
					lab.OK(b, appendText(b, s, id, seq, random.Prose(100)))
				}
			})
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "appends/s")
		})
	}
}

func appendText(t testing.TB, s *store.Store, id string, seq int, text string) error {
	e := chat.Said(said(text))
	e.Seq = seq
	e.Parent = seq - 1
	return s.Append(t.Context(), id, []chat.Entry{e})
}
