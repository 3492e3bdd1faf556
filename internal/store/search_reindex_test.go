package store_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
	"precis/internal/text/words"
)

// lastUndatedFormat is the last whose index was in the order of storage.
const lastUndatedFormat = 6

// oldDatabase writes a database as a Précis of an older format did.
type oldDatabase struct {
	t       *testing.T
	db      *sql.DB
	scripts string // their folder
	mark    string // records a format
	index   string
}

func oldSQLite(t *testing.T, dir string) oldDatabase {
	db := anotherProgram(t, dir)
	lab.Must(db.Exec(`PRAGMA synchronous = off; PRAGMA secure_delete = on`))(t)
	return oldDatabase{
		t: t, db: db, scripts: "migrations",
		mark:  `PRAGMA application_id = 0x50524353; PRAGMA user_version = %d`,
		index: `INSERT INTO words (rowid, text) VALUES ($1, $2)`,
	}
}

func oldPostgres(t *testing.T, url string) oldDatabase {
	db := lab.Must(sql.Open("pgx", url))(t)
	t.Cleanup(func() { _ = db.Close() })
	lab.Must(db.Exec(`DROP SCHEMA public CASCADE; CREATE SCHEMA public; CREATE TABLE formats (version INTEGER)`))(t)
	return oldDatabase{
		t: t, db: db, scripts: "migrations/postgres",
		mark:  `INSERT INTO formats VALUES (%d)`,
		index: `INSERT INTO words VALUES ($1, array_to_tsvector(string_to_array($2, ' ')))`,
	}
}

// oldLog takes several batches, and has words that old formats left out at both ends.
var oldLog = numbered(slices.Concat(
	[]chat.Message{called("bash", `{"command": "cat xylophone"}`), said("Try tuneZeppelin on the サーバー.")},
	slices.Repeat([]chat.Message{said(lab.Seed(1).Prose(8000))}, 8),
	[]chat.Message{said("Now playMarimba.")},
)...)

// create makes the empty tables of a format.
func (o oldDatabase) create(format int) {
	for i, name := range lab.Must(filepath.Glob(o.scripts + "/*.sql"))(o.t)[:format] {
		lab.Must(o.db.Exec(string(lab.Must(os.ReadFile(name))(o.t))))(o.t)
		lab.Must(o.db.Exec(fmt.Sprintf(o.mark, i+1)))(o.t)
	}
}

func (o oldDatabase) write(format int) {
	o.create(format)
	lab.Must(o.db.Exec(`INSERT INTO conversations (id, title, named, tags, created, updated, messages)
		VALUES ('old', 'Glockenspiel', TRUE, ',percussion,', 1, 1, $1)`, len(oldLog)))(o.t)
	for _, e := range oldLog {
		var id int
		lab.OK(o.t, o.db.QueryRow(`INSERT INTO entries (conversation, seq, body) VALUES ('old', $1, $2) RETURNING id`,
			e.Seq, string(lab.Must(json.Marshal(e))(o.t))).Scan(&id))
		distinct := slices.Compact(slices.Sorted(words.In(e.Message.Text)))
		lab.Must(o.db.Exec(o.index, id, strings.Join(distinct, " ")))(o.t)
	}
	lab.OK(o.t, o.db.Close())
}

func TestAnOlderIndexIsBroughtUpToDateInSQLite(t *testing.T) {
	for _, format := range []int{1, lastUndatedFormat} {
		dir := t.TempDir()
		oldSQLite(t, dir).write(format)
		checkReindexed(t, open(t, dir))
	}
}

func TestAnOlderIndexIsBroughtUpToDateInPostgreSQL(t *testing.T) {
	url := lab.StartPostgres(t).URL
	for _, format := range []int{1, lastUndatedFormat} {
		oldPostgres(t, url).write(format)
		s := lab.Must(store.OpenPostgres(t.Context(), url))(t)
		checkReindexed(t, s)
		lab.OK(t, s.Close())
	}
}

// reindexOneBatch returns once the last entries of the old log are in the index.
func reindexOneBatch(t *testing.T, s *store.Store) {
	for asked := 1; found(t, s, "marimba") == "[]"; asked++ {
		lab.Fails(t, s.Reindex(&interrupted{Context: t.Context(), after: asked}))
	}
}

func checkReindexed(t *testing.T, s *store.Store) {
	ctx := t.Context()
	lab.True(t, reflect.DeepEqual(lab.Must(s.Log(ctx, "old", 0))(t), oldLog), "the log has changed")
	lab.Equal(t, "outdated, at first", lab.Must(s.Outdated(ctx))(t), true)
	lab.OK(t, appendText(t, s, "old", len(oldLog)+1, "And hitCymbal."))

	reindexOneBatch(t, s)
	lab.Equal(t, "outdated, halfway", lab.Must(s.Outdated(ctx))(t), true)
	var servers sync.WaitGroup
	for range 2 {
		servers.Go(func() { lab.OK(t, s.Reindex(ctx)) })
	}
	servers.Wait()
	lab.Equal(t, "outdated", lab.Must(s.Outdated(ctx))(t), false)
	checkFound(t, s, map[string]string{
		"xylophone": "[1]", "tunezeppelin": "[2]", "try zeppelin": "[2]", "サーバー": "[2]", "marimba": "[11]",
		"cymbal": "[12]", "glockenspiel": "[0]", "percussion": "[0]",
	})
	lab.OK(t, s.Check(ctx))
}

func TestADeleteLeavesNoWordHoweverFarTheIndexHadCome(t *testing.T) {
	for name, reindex := range map[string]func(*testing.T, *store.Store){
		"not begun": func(*testing.T, *store.Store) {},
		"halfway":   reindexOneBatch,
		"done":      func(t *testing.T, s *store.Store) { lab.OK(t, s.Reindex(t.Context())) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			oldSQLite(t, dir).write(lastUndatedFormat)
			s := open(t, dir)
			reindex(t, s)
			remove(t, s, "old")
			lab.Lacks(t, filesIn(t, dir), "ylophone", "eppelin", "arimba", "lockenspiel", "ercussion")
			terms := anotherProgram(t, dir).QueryRow(`SELECT count(*) FROM terms`)
			var left int
			lab.OK(t, terms.Scan(&left))
			lab.Equal(t, "words left in the index", left, 0)
			lab.OK(t, s.Check(t.Context()))
		})
	}
}

func TestADamagedEntryDoesNotStopTheIndex(t *testing.T) {
	dir := t.TempDir()
	oldSQLite(t, dir).write(lastUndatedFormat)
	execute(t, dir, `UPDATE entries SET body = '{"se' WHERE seq = 2`)
	s := open(t, dir)
	lab.OK(t, s.Reindex(t.Context()))
	lab.Equal(t, "hits", found(t, s, "xylophone"), "[1]")
}
