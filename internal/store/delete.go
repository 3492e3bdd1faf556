package store

import (
	"context"
	"database/sql"
	"time"
)

// importLife is how long the part that an interrupted import stored is kept, for it to be run again.
const importLife = 24 * time.Hour

// markDeleting hides conversations, and frees their origins for a new import.
const markDeleting = `UPDATE conversations SET messages = ` + deleting + `, origin = NULL`

// Delete removes a conversation, even a damaged one, so that none of its text stays in any file.
// If the process ends first, the conversation is already hidden, and Sweep removes the rest.
func (s *Store) Delete(ctx context.Context, id string) error {
	id = storable(id)
	if err := s.exec(ctx, markDeleting+` WHERE id = $1`, id); err != nil {
		return err
	}
	return s.purge(context.WithoutCancel(ctx), id)
}

// purge removes a conversation that is marked as deleting, a batch at a time.
func (s *Store) purge(ctx context.Context, id string) error {
	for more := true; more; {
		err := s.writeBatch(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			more, err = s.purgeBatch(ctx, tx, id)
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.dialect.erase(ctx, id)
}

// purgeBatch deletes some of a conversation's vectors, else its last entries, else the conversation.
func (s *Store) purgeBatch(ctx context.Context, tx *sql.Tx, id string) (more bool, err error) {
	if more, err := purgeVectors(ctx, tx, id); more || err != nil {
		return more, err
	}
	// Taking words out of the index for good costs several times what putting them in does.
	const budget = batchBytes / 8
	last, err := query(ctx, tx, scanSized, `SELECT seq, octet_length(body) FROM entries
		WHERE conversation = (SELECT id FROM conversations WHERE id = $1 AND messages = `+deleting+`)
		ORDER BY seq DESC LIMIT $2`, id, budget/rowBytes)
	if err != nil {
		return false, err
	}
	if len(last) == 0 {
		_, err = tx.ExecContext(ctx, `DELETE FROM conversations WHERE id = $1 AND messages = `+deleting, id)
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

// Sweep removes conversations that were opened before the given time and never used, and what is left of deletions
// and imports that were interrupted.
func (s *Store) Sweep(ctx context.Context, before time.Time) error {
	err := s.exec(ctx, `DELETE FROM conversations WHERE messages = 0 AND updated < $1
		AND NOT EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id)`, before.UnixMilli())
	if err != nil {
		return err
	}
	abandoned := time.Now().Add(-importLife).UnixMilli()
	if err := s.exec(ctx, markDeleting+` WHERE messages = `+importing+` AND updated < $1`, abandoned); err != nil {
		return err
	}
	ids, err := query(ctx, s.reader, scanText, `SELECT id FROM conversations WHERE messages = `+deleting)
	for _, id := range ids {
		if err := s.purge(ctx, id); err != nil {
			return err
		}
	}
	return err
}
