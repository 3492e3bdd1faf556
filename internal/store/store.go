// Package store keeps the logs of conversations in SQLite or PostgreSQL. An entry is on disk when Append returns.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
	_ "modernc.org/sqlite" // the driver

	"precis/internal/chat"
)

// File is the name of the database in the data folder.
const File = "precis.db"

// Store is an open database. It is safe for concurrent use.
type Store struct {
	writer *sql.DB // one connection, so that writers wait in Go rather than poll SQLite's lock
	reader *sql.DB

	postgres *pgx.ConnConfig // nil for SQLite
}

// Open opens the database in the folder dir, making both if need be, and brings its format up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	path, err := create(dir)
	if err != nil {
		return nil, unusable(err)
	}
	s := &Store{
		writer: connect(path, 1, "_txlock=immediate&_pragma=synchronous(full)&_pragma=foreign_keys(on)&_pragma=secure_delete(on)"),
		reader: connect(path, 4, "_pragma=query_only(on)"),
	}
	if err := s.migrate(ctx, path); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// create makes the folder and an empty file private to their owner. SQLite gives its other files the same mode.
func create(dir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, File))
	if err != nil {
		return "", err
	}
	if err := privateFolder(dir); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	return path, file.Close()
}

// privateFolder makes dir, or adopts it if it is empty. One that holds other files is left as its owner has it.
func privateFolder(dir string) error {
	if files, err := os.ReadDir(dir); err == nil && len(files) == 0 {
		_ = os.Chmod(dir, 0o700) // a volume may not be ours to change, and the files in it are private anyway
	}
	return os.MkdirAll(dir, 0o700)
}

func connect(path string, connections int, options string) *sql.DB {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(10000)&" + options}
	db, _ := sql.Open("sqlite", address.String()) // it fails only for an unknown driver
	db.SetMaxOpenConns(connections)
	return db
}

// Close closes the database.
func (s *Store) Close() error { return errors.Join(s.reader.Close(), s.writer.Close()) }

// write runs change in a transaction. It is not cancelled with ctx: a commit whose outcome is unknown is worse than a late one.
func (s *Store) write(ctx context.Context, change func(context.Context, *sql.Tx) error) error {
	ctx = context.WithoutCancel(ctx)
	tx, err := s.writer.BeginTx(ctx, nil)
	if err == nil {
		defer func() { _ = tx.Rollback() }()
		if err = change(ctx, tx); err == nil {
			err = tx.Commit()
		}
	}
	if behind(err) {
		return ErrBehind
	}
	if known := new(chat.Error); err == nil || errors.As(err, &known) {
		return err
	}
	check := "the disk has room"
	if s.Shared() {
		check = "PostgreSQL is up and has room"
	}
	return &chat.Error{Code: chat.CodeStorage, Cause: err, Text: "That could not be saved (" + err.Error() + "). Check that " + check + ", then try again."}
}

// exec runs one statement that changes something.
func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

// query returns what scan makes of each row.
func query[T any](ctx context.Context, db querier, scan func(*sql.Rows) (T, error), statement string, args ...any) ([]T, error) {
	rows, err := db.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, fmt.Errorf("read the database: %w", err)
	}
	defer func() { _ = rows.Close() }()
	var all []T
	for rows.Next() {
		row, err := scan(rows)
		if err != nil {
			return nil, fmt.Errorf("read the database: %w", err)
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}
