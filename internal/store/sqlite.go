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
	"sync"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"precis/internal/chat"
)

// SQLite has one write lock for all processes, and no queue for it. Its own waiting backs off to a try every 100 ms,
// and so would seldom meet the gap between two transactions of an import. Instead our writers try every lockPoll, and
// a long job leaves the lock free for several such tries each time that it has worked for longJobTurn.
const (
	lockPoll     = time.Millisecond
	longJobTurn  = 15 * time.Millisecond
	longJobPause = 4 * lockPoll
	lockTimeout  = time.Minute // only another program holds the lock for anything like this long
)

const sqliteReaders = 4

// The options of connections.
const (
	// On macOS only fullfsync flushes the drive's own cache. Other systems ignore it.
	durable     = "_pragma=synchronous(full)&_pragma=fullfsync(on)&_pragma=checkpoint_fullfsync(on)"
	busyTimeout = "_pragma=busy_timeout(10000)"

	writerOptions = durable + "&_txlock=immediate&_pragma=foreign_keys(on)&_pragma=secure_delete(on)"
	readerOptions = busyTimeout + "&_pragma=query_only(on)"
	upkeepOptions = busyTimeout + "&" + durable
)

// sqlite is the dialect of a database in one file.
type sqlite struct {
	writer *sql.DB // one connection, so that this process's writers queue in Go
	reader *sql.DB
	upkeep *sql.DB // for what cannot run in a transaction

	merging sync.Mutex // held while the index is merged, which a second merge would begin again

	longJob sync.Mutex    // held by long jobs alone, so that two cannot fill each other's pauses
	worked  time.Duration // by long jobs since their last pause
}

// Open opens the database in the folder dir, making both if need be, and brings its format up to date.
func Open(ctx context.Context, dir string) (*Store, error) {
	path, err := create(dir)
	if err != nil {
		return nil, unusable(err)
	}
	d := &sqlite{
		writer: connect(path, 1, writerOptions),
		reader: connect(path, sqliteReaders, readerOptions),
		upkeep: connect(path, 1, upkeepOptions),
	}
	d.upkeep.SetMaxIdleConns(0)
	s := &Store{dialect: d, reader: d.reader}
	version, err := d.prepare(ctx, path)
	if err == nil && version < Version() {
		err = s.write(ctx, upgradeSQLite)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func connect(path string, connections int, options string) *sql.DB {
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	db, _ := sql.Open("sqlite", address.String()) // it fails only for an unknown driver
	db.SetMaxOpenConns(connections)
	return db
}

// prepare returns the file's format version, after making sure that this build may write to it.
func (d *sqlite) prepare(ctx context.Context, path string) (version int, err error) {
	const about = `SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`
	var id, tables int
	err = d.reader.QueryRowContext(ctx, about).Scan(&id, &version, &tables)
	switch {
	case isBusy(err):
		return 0, d.explain(err)
	case err != nil:
		return 0, fmt.Errorf("%s is damaged or is no database (%w); it was left as it is: "+
			"put a backup in its place, or choose another folder with --data", path, err)
	case id != applicationID && tables > 0:
		return 0, fmt.Errorf("%s belongs to another program; it was left as it is: "+
			"choose another folder with --data", path)
	case version > Version():
		return 0, fmt.Errorf("%s has format %d, and this Précis knows formats up to %d; it was left as it is: "+
			"use a newer Précis", path, version, Version())
	}
	if _, err := d.upkeep.ExecContext(ctx, `PRAGMA journal_mode = wal`); err != nil { // a backup comes without it
		return 0, fmt.Errorf("prepare %s: %w", path, err)
	}
	return version, nil
}

// upgradeSQLite runs every missing script in one transaction, so that a crash leaves the old format whole.
func upgradeSQLite(ctx context.Context, tx *sql.Tx) error {
	var version int // read again, since another process may have come first
	if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	for ; version < Version(); version++ {
		if err := migrate(ctx, tx, sqliteScripts, version+1); err != nil {
			return fmt.Errorf("upgrade to format %d: %w", version+1, err)
		}
	}
	mark := fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, version)
	_, err := tx.ExecContext(ctx, mark)
	return err
}

func (*sqlite) shared() bool { return false }

func (d *sqlite) close() error {
	return errors.Join(d.upkeep.Close(), d.reader.Close(), d.writer.Close())
}

func (d *sqlite) begin(ctx context.Context) (*sql.Tx, error) {
	deadline := time.Now().Add(lockTimeout)
	for {
		tx, err := d.writer.BeginTx(ctx, nil)
		if !isBusy(err) || time.Now().After(deadline) {
			return tx, err
		}
		time.Sleep(lockPoll)
	}
}

func (d *sqlite) throttle(write func() error) error {
	d.longJob.Lock()
	defer d.longJob.Unlock()
	if d.worked >= longJobTurn {
		time.Sleep(longJobPause)
		d.worked = 0
	}
	start := time.Now()
	err := write()
	d.worked += time.Since(start)
	return err
}

func isBusy(err error) bool { return hasCode(err, codes.SQLITE_BUSY) }

func hasCode(err error, code int) bool {
	const primaryCode = 0xff // the higher bits tell kinds of it apart
	failure, ok := errors.AsType[*driver.Error](err)
	return ok && failure.Code()&primaryCode == code
}

func (*sqlite) explain(err error) error {
	if isBusy(err) {
		text := "Another program is keeping the database locked. Close whatever has " + File + " open, then try again."
		return &chat.Error{Code: chat.CodeStorage, Cause: err, Text: text}
	}
	if hasCode(err, codes.SQLITE_CORRUPT) {
		return notSaved(err, "The database is damaged; put a backup in its place.")
	}
	return notSaved(err, "Check that the disk has room, then try again.")
}

func (d *sqlite) backup(ctx context.Context, dir string) error {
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
	defer func() { _ = errors.Join(file.Close(), os.Remove(file.Name())) }() // after the rename, neither does anything
	if _, err := d.upkeep.ExecContext(ctx, `VACUUM INTO $1`, file.Name()); err != nil {
		return fmt.Errorf("write the backup: %w", err)
	}
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (d *sqlite) check(ctx context.Context) error {
	// A connection that has searched remembers how the index was, and takes a later change to it for damage.
	verdict, err := first(ctx, d.upkeep, scanText, `PRAGMA quick_check(1)`)
	if err == nil && verdict != "ok" {
		err = errors.New(verdict)
	}
	if err != nil {
		return fmt.Errorf("the database is damaged (%w); put a backup in its place", err)
	}
	return nil
}
