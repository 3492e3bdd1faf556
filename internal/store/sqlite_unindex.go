package store

import (
	"context"
	"database/sql"
	"strings"
)

// There are two ways to take a row out of FTS5 for good. Its secure-delete cuts each word out where it stands, which
// rewrites a page for nearly every word. An ordinary delete only adds a tombstone, which costs what adding the row did,
// but then the whole index must be merged into one piece before the words are gone.

const (
	// mergeShare is the part of all entries from which on merging costs less than cutting out: one in so many.
	mergeShare = 1000
	// cutAtLeast is how many entries are cut out in any case. That is quick in a small index, and spares a large write.
	cutAtLeast = 50
	// cutBytes is the entries that are cut out in one transaction. Even these take some tens of milliseconds.
	cutBytes = batchBytes / 16
	// pagesPerMerge is about as much work as a batch of an import.
	pagesPerMerge = 64
)

// removeRow is how a contentless table deletes: it must be given the words of the row again.
const removeRow = `INSERT INTO words (words, rowid, text) VALUES ('delete', $1, $2)`

func (d *sqlite) unindexer(ctx context.Context) (unindexer, error) {
	var doomed, all int
	err := d.reader.QueryRowContext(ctx, `SELECT
		(SELECT count(*) FROM conversations CROSS JOIN entries
			WHERE messages = `+deleting+` AND conversation = conversations.id AND seq > outdated AND NOT temporary),
		(SELECT coalesce(max(id) - (SELECT min(id) FROM entries), 0) FROM entries)`).Scan(&doomed, &all)
	if doomed > max(cutAtLeast, all/mergeShare) {
		return unindexer{batchBytes: batchBytes, remove: markDeleted}, err
	}
	return unindexer{batchBytes: cutBytes, remove: cutOut}, err
}

func cutOut(ctx context.Context, tx *sql.Tx, entries []doomed) error {
	rows, err := indexedRows(ctx, tx, entries)
	if err != nil {
		return err
	}
	if err := runInOrder(ctx, tx, removeRow, rows); err != nil {
		return err
	}
	var removed []string
	for _, r := range rows {
		removed = append(removed, strings.Fields(r.words)...)
	}
	return replaceKeys(ctx, tx, removed)
}

// markDeleted counts its tombstones in the same transaction, so that they are merged away even after a crash.
func markDeleted(ctx context.Context, tx *sql.Tx, entries []doomed) error {
	rows, err := indexedRows(ctx, tx, entries)
	if err != nil {
		return err
	}
	if _, err := tx.ExecContext(ctx, `UPDATE tombstones SET batches = batches + 1;
		INSERT INTO words (words, rank) VALUES ('secure-delete', 0)`); err != nil {
		return err
	}
	if err := runInOrder(ctx, tx, removeRow, rows); err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT INTO words (words, rank) VALUES ('secure-delete', 1)`)
	return err
}

// indexedRows returns the rows that some entries have in the index. For a damaged one it must read the whole index.
func indexedRows(ctx context.Context, tx *sql.Tx, entries []doomed) (rows []numberedRow, err error) {
	scan := func(rows *sql.Rows) (r numberedRow, err error) {
		err = rows.Scan(&r.number, &r.words)
		return r, err
	}
	for _, entry := range entries {
		if !entry.indexed {
			continue
		}
		if e, damage := decodeEntry(entry.body); damage == nil && e.Seq != 0 {
			rows = append(rows, indexRow{id: entry.id, at: e.At, words: wordsOf(&e)}.numbered())
			continue
		}
		found, err := query(ctx, tx, scan,
			`SELECT doc, group_concat(term, ' ') FROM terms WHERE doc & `+idMask+` = $1 GROUP BY doc`, entry.id)
		if err != nil {
			return nil, err
		}
		rows = append(rows, found...)
	}
	return rows, nil
}

// mergeTombstones rewrites the index without the rows that are marked as deleted, if there are any. It works in short
// transactions, between which the index can be searched and added to.
func (d *sqlite) mergeTombstones(ctx context.Context, s *Store) error {
	d.merging.Lock()
	defer d.merging.Unlock()
	batches, err := first(ctx, d.reader, scanNumber, `SELECT batches FROM tombstones`)
	if err != nil || batches == 0 {
		return err
	}
	if err := s.writeBatch(ctx, beginMerge); err != nil {
		return err
	}
	for more := true; more; {
		err := s.writeBatch(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			more, err = continueMerge(ctx, tx)
			return err
		})
		if err != nil {
			return err
		}
	}
	return s.exec(ctx, `UPDATE tombstones SET batches = batches - $1`, batches)
}

// beginMerge starts a merge of every piece of the index, which a negative number of pages asks for. FTS5 would leave
// an index of one piece as it is, tombstones and all, so first a tombstone of no entry's makes another piece.
func beginMerge(ctx context.Context, tx *sql.Tx) error {
	_, err := tx.ExecContext(ctx, `INSERT INTO words (words, rank) VALUES ('secure-delete', 0);
		INSERT INTO words (rowid, text) VALUES (0, '0');
		INSERT INTO words (words, rowid, text) VALUES ('delete', 0, '0');
		INSERT INTO words (words, rank) VALUES ('secure-delete', 1);
		INSERT INTO words (words, rank) VALUES ('merge', -1)`)
	return err
}

// continueMerge reports whether it found work. See "The 'merge' Command" in https://www.sqlite.org/fts5.html.
func continueMerge(ctx context.Context, tx *sql.Tx) (more bool, err error) {
	const count = `SELECT total_changes()`
	before, err := first(ctx, tx, scanNumber, count)
	if err != nil {
		return false, err
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO words (words, rank) VALUES ('merge', $1)`, pagesPerMerge); err != nil {
		return false, err
	}
	after, err := first(ctx, tx, scanNumber, count)
	return after-before > 1, err // the command itself counts as one
}
