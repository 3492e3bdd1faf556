package store

import (
	"context"
	"database/sql"
)

// empty removes all that some hidden conversations hold, a batch at a time. Small ones share a batch.
func (s *Store) empty(ctx context.Context, ids []string) error {
	unindex, err := s.dialect.unindexer(ctx)
	if err != nil {
		return err
	}
	for len(ids) > 0 {
		batch := &purgeBatch{ids: ids, unindex: unindex, room: unindex.batchBytes}
		if err := s.writeBatch(ctx, batch.run); err != nil {
			return err
		}
		ids = batch.ids
	}
	return nil
}

// purgeBatch is one transaction's part of emptying conversations.
type purgeBatch struct {
	ids     []string // those that are not empty yet
	unindex unindexer
	room    int // bytes
	entries []doomed
}

// doomed is an entry that is about to be deleted.
type doomed struct {
	stored
	indexed bool
}

func (b *purgeBatch) run(ctx context.Context, tx *sql.Tx) error {
	for len(b.ids) > 0 && b.room > 0 {
		if err := b.take(ctx, tx, b.ids[0]); err != nil {
			return err
		}
		if b.room > 0 {
			b.ids = b.ids[1:]
			b.room -= rowBytes
		}
	}
	if len(b.entries) == 0 {
		return nil
	}
	if err := b.unindex.remove(ctx, tx, b.entries); err != nil {
		return err
	}
	ids := make([]int64, len(b.entries))
	for i, entry := range b.entries {
		ids[i] = entry.id
	}
	return execAmong(ctx, tx, ids, func(list string) string { return `DELETE FROM entries WHERE id IN ` + list })
}

// take deletes a conversation's vectors, sketch and arriving reply, and adds its last entries to the batch, as far as
// there is room. If some is left over, that was all of them.
func (b *purgeBatch) take(ctx context.Context, tx *sql.Tx, id string) error {
	vectors, err := purgeVectors(ctx, tx, id, b.room/rowBytes+1)
	if b.room -= vectors * rowBytes; err != nil || b.room <= 0 {
		return err
	}
	for _, table := range []string{"sketches", "arriving"} {
		if _, err := tx.ExecContext(ctx, `DELETE FROM `+table+` WHERE conversation = $1`, id); err != nil {
			return err
		}
	}
	rows, err := tx.QueryContext(ctx, `SELECT entries.id, body, seq > outdated AND NOT temporary
		FROM conversations JOIN entries ON conversation = conversations.id
		WHERE conversations.id = $1 AND messages = `+deleting+` ORDER BY seq DESC LIMIT $2`, id, b.room/rowBytes+1)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	for b.room > 0 && rows.Next() {
		var entry doomed
		if err := rows.Scan(&entry.id, &entry.body, &entry.indexed); err != nil {
			return err
		}
		b.entries = append(b.entries, entry)
		b.room -= rowBytes + len(entry.body)
	}
	return rows.Err()
}
