package store

import (
	"context"
	"database/sql"
)

// reindexBytes is the entries of one transaction. Few of their words are new, so it can take more than an import's.
const reindexBytes = 2 * batchBytes

// nextOutdated is the conversation that Reindex takes next: the latest, which is the likeliest to be searched for.
const nextOutdated = `SELECT id FROM conversations WHERE outdated > 0 AND messages <> ` + deleting + `
	ORDER BY updated DESC LIMIT 1`

// Outdated reports whether Reindex has work to do. Until that is done, older conversations are found only by the whole
// words of their messages.
func (s *Store) Outdated(ctx context.Context) (bool, error) {
	id, err := first(ctx, s.reader, scanText, nextOutdated)
	return id != "", err
}

// Reindex gives the search index what older formats left out of it. The store can be used meanwhile. If it is
// interrupted it goes on from there the next time, and several servers may run it at once.
func (s *Store) Reindex(ctx context.Context) error {
	for {
		id, err := first(ctx, s.reader, scanText, nextOutdated)
		if err != nil || id == "" {
			return err
		}
		batch, err := s.outdatedBatch(ctx, id)
		if err != nil {
			return err
		}
		if err := s.writeBatch(ctx, batch.store); err != nil {
			return err
		}
	}
}

// reindexBatch is the further words of a conversation's last outdated entries.
type reindexBatch struct {
	into          *Store
	conversation  string
	before, after int // the conversation's last outdated seq
	rows          []indexRow
}

// outdatedBatch does the reading outside the transaction, to keep that short.
func (s *Store) outdatedBatch(ctx context.Context, id string) (*reindexBatch, error) {
	b := &reindexBatch{into: s, conversation: id}
	const count = `SELECT coalesce(max(outdated), 0) FROM conversations WHERE id = $1` // it may be gone by now
	if err := s.reader.QueryRowContext(ctx, count, id).Scan(&b.before); err != nil {
		return nil, err
	}
	last, err := query(ctx, s.reader, scanSized, `SELECT seq, octet_length(body) FROM entries
		WHERE conversation = $1 AND seq <= $2 ORDER BY seq DESC LIMIT $3`, id, b.before, reindexBytes/rowBytes)
	if err != nil {
		return nil, err
	}
	b.after = seqBefore(last, reindexBytes)
	b.rows, err = query(ctx, s.reader, scanFurther,
		`SELECT id, body FROM entries WHERE conversation = $1 AND seq > $2 AND seq <= $3 ORDER BY seq`,
		id, b.after, b.before)
	return b, err
}

// scanFurther passes over a damaged entry, which is reported when its conversation is opened.
func scanFurther(rows *sql.Rows) (r indexRow, err error) {
	var body sql.RawBytes
	if err := rows.Scan(&r.id, &body); err != nil {
		return r, err
	}
	if e, damage := decodeEntry(body); damage == nil {
		r.words = wordsOf(&e).further
	}
	return r, nil
}

// store does nothing if another server has done the batch, or the conversation is being deleted.
func (b *reindexBatch) store(ctx context.Context, tx *sql.Tx) error {
	ours, err := changes(ctx, tx, `UPDATE conversations SET outdated = $3
		WHERE id = $1 AND outdated = $2 AND messages <> `+deleting, b.conversation, b.before, b.after)
	if err != nil || !ours {
		return err
	}
	if err := b.into.index(ctx, tx, b.rows); err != nil {
		return err
	}
	return relabel(ctx, tx, b.conversation)
}
