package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"precis/internal/chat"
)

// postgresConnections is how many a server holds for reading and writing. Its peers take two more.
const postgresConnections = 12

// connectTimeout bounds a connection's set-up, unless the URL does.
const connectTimeout = 10 * time.Second

// ErrBehind says that another server appended to the log first. Nothing was stored.
var ErrBehind = errors.New("the log has grown")

// postgres is the dialect of a database that several servers may share.
type postgres struct{ db *sql.DB }

// OpenPostgres opens the PostgreSQL database at a URL, and brings its format up to date.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // its text may hold the password
		return nil, errors.New("--database cannot be read; give a URL such as postgres://user:password@host/name")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectTimeout)
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	s := &Store{dialect: postgres{db}, reader: db, postgres: config}
	if err := db.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("PostgreSQL cannot be reached: %w; check --database", err), s.Close())
	}
	if err := s.write(ctx, upgradePostgres); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// upgradePostgres runs every missing script in one transaction, one server at a time.
func upgradePostgres(ctx context.Context, tx *sql.Tx) error {
	lock := fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d, 0);
		CREATE TABLE IF NOT EXISTS formats (version INTEGER NOT NULL)`, applicationID)
	if _, err := tx.ExecContext(ctx, lock); err != nil {
		return cannotMigrate(err)
	}
	var version int
	if err := tx.QueryRowContext(ctx, `SELECT count(*) FROM formats`).Scan(&version); err != nil {
		return cannotMigrate(err)
	}
	if version > Version() {
		return chat.Errorf(chat.CodeStorage, "the database has format %d, and this Précis knows formats up to %d; "+
			"it was left as it is: use a newer Précis", version, Version())
	}
	for ; version < Version(); version++ {
		if err := migrate(ctx, tx, postgresScripts, version+1); err != nil {
			return cannotMigrate(err)
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO formats VALUES ($1)`, version+1); err != nil {
			return cannotMigrate(err)
		}
	}
	return nil
}

func cannotMigrate(err error) error {
	return chat.Errorf(chat.CodeStorage,
		"the database cannot be prepared (%v); it was left as it is: give Précis an empty one of its own", err)
}

func (postgres) shared() bool { return true }

func (d postgres) close() error { return d.db.Close() }

func (d postgres) begin(ctx context.Context) (*sql.Tx, error) { return d.db.BeginTx(ctx, nil) }

// throttle has nothing to do, since a writer locks only its own conversation.
func (postgres) throttle(write func() error) error { return write() }

func (postgres) explain(err error) error {
	const uniqueViolation = "23505"
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if ok && failure.Code == uniqueViolation && failure.TableName == "entries" {
		return ErrBehind
	}
	return notSaved(err, "Check that PostgreSQL is up and has room, then try again.")
}

// erase deletes the conversations from the table turns. PostgreSQL frees their space when it next vacuums.
func (postgres) erase(ctx context.Context, s *Store, ids []string) error {
	return s.deleteAmong(ctx, `turns WHERE conversation`, ids)
}

// flush has nothing to do: PostgreSQL's write-ahead log is its operator's.
func (postgres) flush(context.Context) error { return nil }

func (postgres) backup(context.Context, string) error {
	return errors.New("back a PostgreSQL database up with pg_dump")
}

// check only asks whether it answers: PostgreSQL looks after its own files.
func (d postgres) check(ctx context.Context) error { return d.db.PingContext(ctx) }
