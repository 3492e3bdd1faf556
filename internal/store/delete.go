package store

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// abandonedImportAge is how long the part that an interrupted import stored is kept, for it to be run again.
const abandonedImportAge = 24 * time.Hour

// markDeleting hides conversations, blanks the words in their rows, and frees their origins for a new import.
const markDeleting = `UPDATE conversations
	SET messages = ` + deleting + `, origin = NULL, title = '', label = '', tags = '', session = '', project = ''`

// Hide is the start of a delete: it takes conversations, even damaged ones, out of every list, search and lookup, all
// or none. They are then among Hidden until Purge has removed them, also after a restart.
func (s *Store) Hide(ctx context.Context, ids ...string) error {
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := execAmong(ctx, tx, ids, func(list string) string {
			return markDeleting + ` WHERE id IN ` + list + ` AND ` + whole
		})
		if err != nil {
			return err
		}
		return addRechecks(ctx, tx, ids)
	})
	return s.afterFailure(ctx, err)
}

// Hidden lists the conversations whose delete has begun and is not finished.
func (s *Store) Hidden(ctx context.Context) ([]string, error) {
	return query(ctx, s.reader, scanText, `SELECT id FROM conversations WHERE messages = `+deleting)
}

// Purge removes hidden conversations. Once it has succeeded, SQLite's files have none of their text, nor of anything
// else that was removed before. If it fails, as it does with ErrReading during a backup, it can be run again.
func (s *Store) Purge(ctx context.Context, ids ...string) error {
	if err := s.empty(ctx, ids); err != nil {
		return s.afterFailure(ctx, err)
	}
	// During a backup this flush fails, which saves each retry the cost of erase.
	if err := s.dialect.flush(ctx); err != nil {
		return err
	}
	if err := s.dialect.erase(ctx, s, ids); err != nil {
		return s.afterFailure(ctx, err)
	}
	if err := s.dialect.flush(ctx); err != nil {
		return err
	}
	return s.deleteAmong(ctx, `conversations WHERE messages = `+deleting+` AND id`, ids)
}

// afterFailure returns err. If there is one, it truncates the write-ahead log, which on a full disk often frees enough
// for a retry.
func (s *Store) afterFailure(ctx context.Context, err error) error {
	if err != nil {
		_ = s.dialect.flush(ctx) // the first failure is the one to tell
	}
	return err
}

// deleteAmong deletes, a batch at a time, the rows of "table WHERE column" that have one of the ids in that column.
func (s *Store) deleteAmong(ctx context.Context, rows string, ids []string) error {
	for some := range slices.Chunk(ids, idsPerStatement) {
		list, args := among(some)
		err := s.writeBatch(ctx, func(ctx context.Context, tx *sql.Tx) error {
			_, err := tx.ExecContext(ctx, `DELETE FROM `+rows+` IN `+list, args...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Sweep removes conversations that were opened before the given time and never used. It hides, for Purge, what is
// left of imports that were abandoned.
func (s *Store) Sweep(ctx context.Context, before time.Time) error {
	err := s.exec(ctx, `DELETE FROM conversations WHERE messages = 0 AND updated < $1
		AND NOT EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id)`, before.UnixMilli())
	if err != nil {
		return err
	}
	abandoned := time.Now().Add(-abandonedImportAge).UnixMilli()
	return s.exec(ctx, markDeleting+` WHERE messages = `+importing+` AND updated < $1`, abandoned)
}
