package store_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/lab"
	"precis/internal/store"
)

// anotherProgram opens the database in dir as a program other than Précis would.
func anotherProgram(t *testing.T, dir string) *sql.DB {
	db := lab.Must(sql.Open("sqlite", filepath.Join(dir, store.File)))(t)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func execute(t *testing.T, dir, statement string) {
	db := anotherProgram(t, dir)
	lab.Must(db.ExecContext(t.Context(), statement))(t)
	lab.OK(t, db.Close())
}

// filesIn returns the bytes of all files in dir.
func filesIn(t *testing.T, dir string) (all string) {
	for _, file := range lab.Must(os.ReadDir(dir))(t) {
		all += string(lab.Must(os.ReadFile(filepath.Join(dir, file.Name())))(t))
	}
	return all
}

func TestAWriteWaitsForALockedDatabase(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		s := open(t, dir)
		id := create(t, s)
		other := anotherProgram(t, dir)
		lab.Must(other.Exec("BEGIN IMMEDIATE"))(t)

		err := appendText(t, s, id, 1, "Too early.")
		lab.Fails(t, err, "Another program is keeping the database locked")
		lab.Lacks(t, err.Error(), "disk")

		const held = 1234 * time.Millisecond
		start := time.Now()
		time.AfterFunc(held, func() { _, _ = other.Exec("COMMIT") })
		lab.OK(t, appendText(t, s, id, 1, "In time."))
		late := time.Since(start) - held
		lab.True(t, late <= time.Millisecond, "the lock was taken %s after it came free", late)
	})
}

func TestADamagedConversationIsDeletedWithAllItsWords(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	id, _ := mustImport(t, s, "", "", numbered(said("xylophone"), said("zeppelin")))
	execute(t, dir, `UPDATE entries SET body = '{"se' WHERE seq = 2`)
	_, err := s.Log(t.Context(), id, 0)
	lab.Fails(t, err, "damaged")

	remove(t, s, id)
	lab.Lacks(t, filesIn(t, dir), "xylophone", "zeppelin")
	lab.OK(t, s.Check(t.Context()))
}

func TestALongConversationIsDeletedWhole(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	log := longLog("xylophone", severalBatches)
	id, _ := mustImport(t, s, "", "an origin", log)
	remove(t, s, id)
	lab.Lacks(t, filesIn(t, dir), "xylophone", log[len(log)-1].Message.Text[:40])
	_, fresh := mustImport(t, s, "", "an origin", log)
	lab.True(t, fresh, "it cannot be imported again")
}

func TestAFileThatIsNotOursIsRefusedAndLeftAlone(t *testing.T) {
	for want, spoil := range map[string]func(dir string){
		"use a newer Précis":         func(dir string) { execute(t, dir, "PRAGMA user_version = 999") },
		"belongs to another program": func(dir string) { execute(t, dir, "PRAGMA application_id = 7") },
		"put a backup in its place": func(dir string) {
			lab.OK(t, os.WriteFile(filepath.Join(dir, store.File), []byte(lab.Seed(1).Prose(900)), 0o600))
		},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, store.File)
		lab.OK(t, open(t, dir).Close())
		spoil(dir)
		before := lab.Must(os.ReadFile(path))(t)
		_, err := store.Open(t.Context(), dir)
		lab.Fails(t, err, want)
		lab.True(t, bytes.Equal(before, lab.Must(os.ReadFile(path))(t)), "%s: the file was changed", want)
	}
}
