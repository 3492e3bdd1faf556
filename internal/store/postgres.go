package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"precis/internal/chat"
)

// postgresConnections is how many a server holds for reading and writing. Its peers take two more.
const postgresConnections = 12

// connectWait bounds a connection's set-up, unless the URL does.
const connectWait = 10 * time.Second

// ErrBehind says that another server appended to the log first. Nothing was stored.
var ErrBehind = errors.New("the log has grown")

// OpenPostgres opens the PostgreSQL database at a URL, and brings its format up to date.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil { // its text may hold the password
		return nil, errors.New("--database cannot be read; give a URL such as postgres://user:password@host/name")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectWait)
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	s := &Store{writer: db, reader: db, postgres: config}
	if err := db.PingContext(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("PostgreSQL cannot be reached: %w; check --database", err), db.Close())
	}
	if err := s.write(ctx, upgradePostgres); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Shared reports whether other servers may be using the database.
func (s *Store) Shared() bool { return s.postgres != nil }

// upgradePostgres runs every missing script in one transaction, one server at a time.
func upgradePostgres(ctx context.Context, tx *sql.Tx) error {
	var version int
	_, err := tx.ExecContext(ctx, fmt.Sprintf(`SELECT pg_advisory_xact_lock(%d, 0); CREATE TABLE IF NOT EXISTS formats (version INTEGER NOT NULL)`, applicationID))
	if err == nil {
		err = tx.QueryRowContext(ctx, `SELECT count(*) FROM formats`).Scan(&version)
	}
	if version > Version() {
		return chat.Errorf(chat.CodeStorage, "the database has format %d, and this Précis knows formats up to %d; it was left as it is: use a newer Précis", version, Version())
	}
	for ; err == nil && version < Version(); version++ {
		var script []byte
		if script, err = migrations.ReadFile(strings.Replace(scripts[version], "/", "/postgres/", 1)); err == nil {
			_, err = tx.ExecContext(ctx, fmt.Sprintf("%s\nINSERT INTO formats VALUES (%d)", script, version+1))
		}
	}
	if err != nil {
		return chat.Errorf(chat.CodeStorage, "the database cannot be prepared (%v); it was left as it is: give Précis an empty one of its own", err)
	}
	return nil
}

func behind(err error) bool {
	const uniqueViolation = "23505"
	failure := new(pgconn.PgError)
	return errors.As(err, &failure) && failure.Code == uniqueViolation && failure.TableName == "entries"
}

// CopyTo copies the settings, and every conversation but the temporary, into another store, and returns how many.
// What is there already is passed over, so a copy that was cut off can be run again.
func (s *Store) CopyTo(ctx context.Context, other *Store) (copied int, err error) {
	settings, err := s.Settings(ctx, "")
	delete(settings, secretName) // servers may be running on the other's
	for name, value := range settings {
		err = cmp.Or(err, other.Set(ctx, name, value))
	}
	if err != nil {
		return 0, err
	}
	conversations, err := query(ctx, s.reader, scanPair, `SELECT id, coalesce(origin, '') FROM conversations
		WHERE NOT temporary AND EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id) ORDER BY updated`)
	for i := 0; i < len(conversations) && err == nil; i++ {
		var fresh bool
		if fresh, err = s.copyOne(ctx, other, conversations[i][0], conversations[i][1]); fresh {
			copied++
		}
	}
	return copied, err
}

func (s *Store) copyOne(ctx context.Context, other *Store, id, origin string) (bool, error) {
	c, err := s.Conversation(ctx, id)
	if err != nil {
		return false, err
	}
	log, err := s.Log(ctx, id, 0)
	if err != nil {
		return false, err
	}
	_, fresh, err := other.Import(ctx, c, origin, log)
	return fresh && err == nil, err
}
