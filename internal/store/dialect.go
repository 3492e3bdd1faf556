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

	// indexStatement adds the words $2 of the entry whose row is $1 to the search index. If the row is there
	// already, it must have none of them.
	indexStatement() string
	// unindex takes a conversation's entries after the one numbered after out of the search index.
	unindex(ctx context.Context, tx *sql.Tx, id string, after int) error
	// matchStatement gives the conversation, title and body of the newest $2 entries that match $1.
	matchStatement() string
	// matchAll returns the value of $1 that finds entries with all of the words.
	matchAll(words []string) string
	// matchPrefix is matchAll with the last word as a prefix. It may return "" if that finds no more.
	matchPrefix(ctx context.Context, words []string) (string, error)

	// erase removes the last traces of conversations whose entries have been deleted from s.
	erase(ctx context.Context, s *Store, ids []string) error
	// flush empties the write-ahead log, which holds copies of what was overwritten, if a client can.
	flush(ctx context.Context) error
	backup(ctx context.Context, dir string) error
	check(ctx context.Context) error
	close() error
}
