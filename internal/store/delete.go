package store

import (
	"context"
	"database/sql"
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
		return refile(ctx, tx, ids, markDeleting+` WHERE id = $1 AND `+whole)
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
	for _, id := range ids {
		if err := s.empty(ctx, id); err != nil {
			return s.afterFailure(ctx, err)
		}
	}
	// During a backup this flush fails, which saves each retry the cost of erase.
	if err := s.dialect.flush(ctx); err != nil {
		return err
	}
	if err := s.dialect.erase(ctx, s, ids); err != nil {
		return err
	}
	if err := s.dialect.flush(ctx); err != nil {
		return err
	}
	return s.execEach(ctx, `DELETE FROM conversations WHERE id = $1 AND messages = `+deleting, ids)
}

// afterFailure returns err. If there is one, it truncates the write-ahead log, which on a full disk often frees enough
// for a retry.
func (s *Store) afterFailure(ctx context.Context, err error) error {
	if err != nil {
		_ = s.dialect.flush(ctx) // the first failure is the one to tell
	}
	return err
}

// execEach runs a statement for each id, in one transaction.
func (s *Store) execEach(ctx context.Context, statement string, ids []string) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, id := range ids {
			if _, err := tx.ExecContext(ctx, statement, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// empty removes all that a hidden conversation holds, a batch at a time.
func (s *Store) empty(ctx context.Context, id string) error {
	for more := true; more; {
		err := s.writeBatch(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			more, err = s.purgeBatch(ctx, tx, id)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// purgeBatch deletes some of a conversation's vectors, or else its sketch and its last entries.
func (s *Store) purgeBatch(ctx context.Context, tx *sql.Tx, id string) (more bool, err error) {
	if more, err := purgeVectors(ctx, tx, id); more || err != nil {
		return more, err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM sketches WHERE conversation = $1`, id); err != nil {
		return false, err
	}
	// Taking words out of the index for good costs several times what putting them in does.
	const budget = batchBytes / 8
	last, err := query(ctx, tx, scanSized, `SELECT seq, octet_length(body) FROM entries
		WHERE conversation = (SELECT id FROM conversations WHERE id = $1 AND messages = `+deleting+`)
		ORDER BY seq DESC LIMIT $2`, id, budget/rowBytes)
	if err != nil || len(last) == 0 {
		return false, err
	}
	kept := seqBefore(last, budget)
	if err := s.dialect.unindex(ctx, tx, id, kept); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM entries WHERE conversation = $1 AND seq > $2`, id, kept)
	return true, err
}

// sized is an entry's number and size.
type sized struct{ seq, bytes int }

func scanSized(rows *sql.Rows) (s sized, err error) {
	err = rows.Scan(&s.seq, &s.bytes)
	return s, err
}

// seqBefore takes entries, the last first, until they fill a budget of bytes. It returns the seq before those.
func seqBefore(last []sized, budget int) (seq int) {
	for _, entry := range last {
		seq = entry.seq - 1
		budget -= rowBytes + entry.bytes
		if budget <= 0 {
			break
		}
	}
	return seq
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
