// Package store keeps the logs of conversations in SQLite or PostgreSQL. An entry is on disk when Append returns.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"precis/internal/chat"
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	dialect  dialect
	reader   *sql.DB
	postgres *pgx.ConnConfig // where Join connects
}

// Shared reports whether other servers may be using the database.
func (s *Store) Shared() bool { return s.dialect.shared() }

// Close closes the database.
func (s *Store) Close() error { return s.dialect.close() }

// Backup writes the database as it is at one moment into the folder dir, which can then be given as --data.
// It overwrites nothing, and the file appears whole or not at all.
func (s *Store) Backup(ctx context.Context, dir string) error { return s.dialect.backup(ctx, dir) }

// Check reads the whole database, and returns an error with the next step if it is damaged.
func (s *Store) Check(ctx context.Context) error { return s.dialect.check(ctx) }

// change is the work of one transaction.
type change func(context.Context, *sql.Tx) error

// write runs work in a transaction. It is not cancelled with ctx: a commit whose outcome is unknown is worse than a
// late one.
func (s *Store) write(ctx context.Context, work change) error {
	err := s.transact(context.WithoutCancel(ctx), work)
	if _, explained := errors.AsType[*chat.Error](err); explained || err == nil {
		return err
	}
	return s.dialect.explain(err)
}

func (s *Store) transact(ctx context.Context, work change) error {
	tx, err := s.dialect.begin(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // after a commit it does nothing
	if err := work(ctx, tx); err != nil {
		return err
	}
	return tx.Commit()
}

// writeBatch is write for one part of a long job. It lets other writers have their turn, and stops when ctx ends.
func (s *Store) writeBatch(ctx context.Context, work change) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.dialect.throttle(func() error { return s.write(ctx, work) })
}

// exec runs one statement that changes something.
func (s *Store) exec(ctx context.Context, statement string, args ...any) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, statement, args...)
		return err
	})
}

// idsPerStatement spreads the cost of a statement well. With many more, binding them takes longer than that saves.
const idsPerStatement = 100

// among returns a list of parameters for IN, and its arguments.
func among[T any](values []T) (list string, args []any) {
	parameters := make([]string, len(values))
	for i, value := range values {
		parameters[i] = "$" + strconv.Itoa(i+1)
		args = append(args, value)
	}
	return "(" + strings.Join(parameters, ", ") + ")", args
}

// execAmong runs a statement for any number of ids, a list of them at a time.
func execAmong[T any](ctx context.Context, tx *sql.Tx, ids []T, statement func(list string) string) error {
	for some := range slices.Chunk(ids, idsPerStatement) {
		list, args := among(some)
		if _, err := tx.ExecContext(ctx, statement(list), args...); err != nil {
			return err
		}
	}
	return nil
}

// changes runs a statement, and reports whether it changed any row.
func changes(ctx context.Context, tx *sql.Tx, statement string, args ...any) (bool, error) {
	result, err := tx.ExecContext(ctx, statement, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

func notSaved(cause error, advice string) error {
	text := fmt.Sprintf("That could not be saved (%v). %s", cause, advice)
	return &chat.Error{Code: chat.CodeStorage, Cause: cause, Text: text}
}

// querier is a database or a transaction.
type querier interface {
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// scanner reads the row that rows is at.
type scanner[T any] func(rows *sql.Rows) (T, error)

// query returns what scan makes of each row.
func query[T any](ctx context.Context, db querier, scan scanner[T], statement string, args ...any) ([]T, error) {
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

// first returns what scan makes of the first row, or the zero value if there is none.
func first[T any](ctx context.Context, db querier, scan scanner[T], statement string, args ...any) (T, error) {
	all, err := query(ctx, db, scan, statement, args...)
	if len(all) == 0 {
		var none T
		return none, err
	}
	return all[0], err
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}

func scanNumber(rows *sql.Rows) (number int, err error) {
	err = rows.Scan(&number)
	return number, err
}

// storable returns text as both databases take it.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}
