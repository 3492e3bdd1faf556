package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Claim makes this process the one server on the folder dir until release is called, or the process ends.
// A server keeps logs in memory, so two would number their entries alike. Import, export and backup need no claim.
func Claim(dir string) (release func() error, err error) {
	if _, err := create(dir); err != nil {
		return nil, unusable(err)
	}
	lock := flock.New(filepath.Join(dir, "server.lock"))
	if mine, err := lock.TryLock(); err != nil {
		return nil, unusable(err)
	} else if !mine {
		return nil, fmt.Errorf("another Précis is serving %s; stop it, or choose another folder with --data", dir)
	}
	return lock.Close, nil
}

func unusable(err error) error {
	return fmt.Errorf("the data folder cannot be used: %w; choose another with --data", err)
}

// Backup writes the database as it is at one moment into the folder dir, which can then be given as --data.
// It overwrites nothing, and the file appears whole or not at all.
func (s *Store) Backup(ctx context.Context, dir string) error {
	if s.Shared() {
		return errors.New("back a PostgreSQL database up with pg_dump")
	}
	path := filepath.Join(dir, File)
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s is there already, and was left as it is; name a new folder", path)
	}
	if err := privateFolder(dir); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "unfinished-")
	if err != nil {
		return err
	}
	defer func() { _ = errors.Join(file.Close(), os.Remove(file.Name())) }() // after the rename there is nothing to remove
	if _, err := s.writer.ExecContext(ctx, `VACUUM INTO $1`, file.Name()); err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// Check reads the whole database, and returns an error with the next step if it is damaged.
func (s *Store) Check(ctx context.Context) error {
	if s.Shared() {
		return s.reader.PingContext(ctx) // it looks after its own files
	}
	verdicts, err := query(ctx, s.reader, scanText, `PRAGMA quick_check(1)`)
	if err == nil && verdicts[0] != "ok" {
		err = errors.New(verdicts[0])
	}
	if err != nil {
		return fmt.Errorf("the database is damaged (%w); put a backup in its place", err)
	}
	return nil
}
