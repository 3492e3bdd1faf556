package store

import (
	"context"
	"database/sql"
)

// dialect is all that differs between SQLite and PostgreSQL. Open and OpenPostgres choose one, and the rest of the
// package speaks SQL that both understand.
type dialect interface {
	// shared reports whether other servers may be using the database.
	shared() bool
	// begin starts a transaction that writes.
	begin(ctx context.Context) (*sql.Tx, error)
	// throttle runs one transaction of a long job, and keeps such jobs from starving other writers.
	throttle(write func() error) error
	// explain turns the failure of a write into an error for the user, or into ErrBehind.
	explain(err error) error

	// index adds to the search index those of some rows that have words.
	index(ctx context.Context, tx *sql.Tx, rows []indexRow) error
	// unindexer chooses how to take all that is being deleted out of the search index.
	unindexer(ctx context.Context) (unindexer, error)
	// matchStatement gives the conversation, title and body of the $2 entries with the latest dates that match $1.
	matchStatement() string
	// matchAll returns the value of $1 that finds entries with all of the words.
	matchAll(words []string) string
	// matchPrefix is matchAll with the last word as a prefix, for when that has found nothing. It may return "" if this
	// finds no more.
	matchPrefix(ctx context.Context, words []string) (string, error)

	// erase removes the last traces of conversations whose entries have been deleted from s.
	erase(ctx context.Context, s *Store, ids []string) error
	// flush empties the write-ahead log, which holds copies of what was overwritten, if a client can.
	flush(ctx context.Context) error
	backup(ctx context.Context, dir string) error
	check(ctx context.Context) error
	close() error
}

// unindexer is a way to take entries out of the search index.
type unindexer struct {
	batchBytes int // of the entries that it can take in one short transaction
	remove     func(ctx context.Context, tx *sql.Tx, entries []doomed) error
}
