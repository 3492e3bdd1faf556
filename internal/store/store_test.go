package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"reflect"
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

func TestALogComesBackWhole(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a folder? #1 é")
	s := open(t, dir)
	c := lab.Must(s.Create(t.Context()))(t)
	log := numbered(append([]chat.Message{{Role: chat.User, Text: "  First\nwords \x00 '; DROP TABLE entries"}}, lab.Seed(1).Messages(30)...)...)
	lab.OK(t, s.Append(t.Context(), c.ID, log[:5]))
	lab.OK(t, s.Append(t.Context(), c.ID, log[5:]))
	lab.OK(t, s.Close())

	s = open(t, dir)
	lab.True(t, reflect.DeepEqual(lab.Must(s.Log(t.Context(), c.ID))(t), log), "the log has changed")
	c = lab.Must(s.Conversation(t.Context(), c.ID))(t)
	lab.Equal(t, "messages", c.Messages, len(log))
	lab.Contains(t, c.Title, "First words")
	lab.Equal(t, "mode", lab.Must(os.Stat(filepath.Join(dir, store.File)))(t).Mode().Perm(), 0o600)
}

func TestAnAppendIsAllOrNothing(t *testing.T) {
	s := open(t, t.TempDir())
	c, log := lab.Must(s.Create(t.Context()))(t), numbered(lab.Seed(1).Messages(5)...)
	lab.Fails(t, s.Append(t.Context(), c.ID, append(log, log[0])), "could not be saved")
	lab.Equal(t, "entries", len(lab.Must(s.Log(t.Context(), c.ID))(t)), 0)
	lab.Equal(t, "listed", len(lab.Must(s.List(t.Context(), false, 0, 10))(t)), 0)
	lab.Fails(t, s.Append(t.Context(), "nobody", log), "There is no conversation")
}

func TestSweepRemovesOnlyWhatWasNeverUsed(t *testing.T) {
	s := open(t, t.TempDir())
	unused, used := lab.Must(s.Create(t.Context()))(t), lab.Must(s.Create(t.Context()))(t)
	lab.OK(t, s.Append(t.Context(), used.ID, chat.Extend(nil, chat.Entry{Kind: chat.KindSettings, Settings: []byte("{}")})))
	lab.OK(t, s.Sweep(t.Context(), time.Now().Add(time.Hour)))
	lab.Must(s.Conversation(t.Context(), used.ID))(t)
	_, err := s.Conversation(t.Context(), unused.ID)
	lab.Fails(t, err, "There is no conversation")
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
