package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"strings"
)

// FTS5 finds each page of its index by a key, in the table words_idx: as much of the page's first word as tells it from
// the word before. For a number that is often all of it, and secure-delete leaves it there. See "The %_data and %_idx
// tables" in https://www.sqlite.org/fts5.html.

// keyMark starts every key of the main index.
const keyMark = "0"

// pageKey is a row of words_idx.
type pageKey struct {
	segment int
	key     []byte
}

// replaceKeys takes words that have just left the index out of its keys. Most keys are of common words, which
// other rows still have, and those stay.
func replaceKeys(ctx context.Context, tx *sql.Tx, words []string) error {
	list, _ := json.Marshal(words) // strings always can be
	scan := func(rows *sql.Rows) (k pageKey, err error) {
		err = rows.Scan(&k.segment, &k.key)
		return k, err
	}
	keys, err := query(ctx, tx, scan, `WITH RECURSIVE
		segments (id) AS (SELECT min(segid) FROM words_idx
			UNION ALL SELECT (SELECT min(segid) FROM words_idx WHERE segid > id) FROM segments WHERE id IS NOT NULL),
		gone (word) AS (SELECT DISTINCT CAST($1 || value AS BLOB) FROM json_each($2)),
		found (id, word, key) AS MATERIALIZED (
			SELECT id, word, (SELECT max(term) FROM words_idx WHERE segid = id AND term <= word) FROM segments, gone),
		keyed AS MATERIALIZED (
			SELECT * FROM found WHERE length(key) > length($1) AND key = substr(word, 1, length(key))),
		lost AS MATERIALIZED (SELECT word FROM (SELECT DISTINCT word FROM keyed) WHERE NOT EXISTS (
			SELECT 1 FROM words WHERE words MATCH '"' || substr(CAST(word AS TEXT), length($1) + 1) || '"'))
		SELECT DISTINCT id, key FROM keyed WHERE word IN lost`,
		keyMark, string(list))
	if err != nil {
		return err
	}
	for _, k := range keys {
		if err := k.replace(ctx, tx); err != nil {
			return err
		}
	}
	return nil
}

// replace moves a key on to the next word that is still in the index, which leads every search to the same page as
// before. If there is none before the next key, no search needs this one.
func (k pageKey) replace(ctx context.Context, tx *sql.Tx) error {
	start := strings.TrimPrefix(string(k.key), keyMark)
	next, err := first(ctx, tx, scanText, `SELECT term FROM terms WHERE term >= $1 LIMIT 1`, start)
	if err != nil || strings.HasPrefix(next, start) {
		return err
	}
	if next != "" {
		_, err := tx.ExecContext(ctx, `UPDATE words_idx SET term = $3 WHERE segid = $1 AND term = $2
			AND NOT EXISTS (SELECT 1 FROM words_idx WHERE segid = $1 AND term > $2 AND term <= $3)`,
			k.segment, k.key, []byte(keyMark+next))
		if err != nil {
			return err
		}
	}
	_, err = tx.ExecContext(ctx, `DELETE FROM words_idx WHERE segid = $1 AND term = $2`, k.segment, k.key)
	return err
}
