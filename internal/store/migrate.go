package store

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
)

// applicationID marks a SQLite file as ours: "PRCS".
const applicationID = 0x50524353

// migrations holds one script for each format version. A released script is never changed.
//
//go:embed migrations
var migrations embed.FS

var scripts, _ = fs.Glob(migrations, "migrations/*.sql")

// Version returns the format version that this build writes.
func Version() int { return len(scripts) }

func (s *Store) migrate(ctx context.Context, path string) error {
	var id, version, tables int
	err := s.reader.QueryRowContext(ctx, `SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_application_id, pragma_user_version`).
		Scan(&id, &version, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("%s is damaged or is no database (%w); it was left as it is: put a backup in its place, or choose another folder with --data", path, err)
	case id != applicationID && tables > 0:
		return fmt.Errorf("%s belongs to another program; it was left as it is: choose another folder with --data", path)
	case version > Version():
		return fmt.Errorf("%s has format %d, and this Précis knows formats up to %d; it was left as it is: use a newer Précis", path, version, Version())
	}
	if _, err := s.writer.ExecContext(ctx, `PRAGMA journal_mode = wal`); err != nil { // a backup comes without it
		return fmt.Errorf("prepare %s: %w", path, err)
	}
	if version == Version() {
		return nil
	}
	return s.write(ctx, upgrade)
}

// upgrade runs every missing script in one transaction, so that a crash leaves the old format whole.
func upgrade(ctx context.Context, tx *sql.Tx) error {
	var version int // read again, since another process may have come first
	if err := tx.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return err
	}
	for ; version < Version(); version++ {
		script, err := migrations.ReadFile(scripts[version])
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, string(script)); err != nil {
			return fmt.Errorf("upgrade to format %d: %w", version+1, err)
		}
	}
	_, err := tx.ExecContext(ctx, fmt.Sprintf(`PRAGMA application_id = %d; PRAGMA user_version = %d`, applicationID, version))
	return err
}
