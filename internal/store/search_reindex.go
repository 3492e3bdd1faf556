package store

import (
	"context"
	"database/sql"
)

// nextOutdated is the conversation that Reindex takes next: the latest, which is the likeliest to be searched for.
const nextOutdated = `SELECT id FROM conversations WHERE outdated > 0 AND messages <> ` + deleting + `
	ORDER BY updated DESC LIMIT 1`

// Outdated reports whether Reindex has work to do. Until that is done, a search may miss older conversations.
func (s *Store) Outdated(ctx context.Context) (bool, error) {
	id, err := first(ctx, s.reader, scanText, nextOutdated)
	return id != "", err
}

// Reindex fills the search index after an upgrade has emptied it. The store can be used meanwhile. If it is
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

// reindexBatch is the words of a conversation's last outdated entries.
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
		WHERE conversation = $1 AND seq <= $2 ORDER BY seq DESC LIMIT $3`, id, b.before, batchBytes/rowBytes)
	if err != nil {
		return nil, err
	}
	b.after = seqBefore(last, batchBytes)
	b.rows, err = query(ctx, s.reader, scanIndexRow,
		`SELECT id, body FROM entries WHERE conversation = $1 AND seq > $2 AND seq <= $3 ORDER BY seq`,
		id, b.after, b.before)
	return b, err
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

// scanIndexRow passes over a damaged entry, which is reported when its conversation is opened.
func scanIndexRow(rows *sql.Rows) (r indexRow, err error) {
	var body sql.RawBytes
	if err := rows.Scan(&r.id, &body); err != nil {
		return r, err
	}
	if e, damage := decodeEntry(body); damage == nil {
		r.at, r.words = e.At, wordsOf(&e)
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
	if err := b.into.dialect.index(ctx, tx, b.rows); err != nil {
		return err
	}
	return relabel(ctx, tx, b.conversation)
}
