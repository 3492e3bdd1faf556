package store

import (
	"context"
	"database/sql"
	"strings"
)

func (postgres) index(ctx context.Context, tx *sql.Tx, rows []indexRow) error {
	const add = `INSERT INTO words (rowid, at, text) VALUES ($1, $2, array_to_tsvector(string_to_array($3, ' ')))`
	for _, r := range rows {
		if r.words == "" {
			continue
		}
		if _, err := tx.ExecContext(ctx, add, r.id, r.at.UnixMilli(), r.words); err != nil {
			return err
		}
	}
	return nil
}

// unindexer has nothing to do, since the words are deleted with their entries.
func (postgres) unindexer(context.Context) (unindexer, error) {
	return unindexer{batchBytes: batchBytes, remove: func(context.Context, *sql.Tx, []doomed) error { return nil }}, nil
}

const latestFirst = ` ORDER BY at DESC, rowid DESC`

// newestRows is so many that a common word fills a page from them, and so few that reading them all is quick.
const newestRows = `10000`

// matchStatement reads the newest rows one by one, and asks the index only if they do not fill the page. The index
// gives every match before the first, so it is slow for a common word; but left to itself, the planner takes many a
// rare word for common and reads the whole table. The subquery hides the words from it, and OFFSET 0 keeps the steps
// apart.
func (postgres) matchStatement() string {
	const (
		matches = ` WHERE text @@ (SELECT $1::tsquery)`
		newest  = `(SELECT * FROM words` + latestFirst + ` LIMIT ` + newestRows + `) AS newest`
		recent  = `SELECT at, rowid FROM ` + newest + matches
		next    = `SELECT at, rowid FROM words` + latestFirst + ` OFFSET ` + newestRows + ` LIMIT 1`
		older   = `SELECT at, rowid FROM (SELECT at, rowid FROM words` + matches + ` OFFSET 0) AS indexed
			WHERE (at, rowid) <= (` + next + `)` + latestFirst + ` OFFSET 0`
	)
	hits := func(rows string) string {
		return `(SELECT at, rowid, conversation, title, body FROM (` + rows + `) AS found
			JOIN entries ON entries.id = rowid JOIN conversations ON conversations.id = conversation
			WHERE ` + whole + latestFirst + ` LIMIT $2)`
	}
	return `SELECT conversation, title, body FROM (` + hits(recent) + ` UNION ALL ` + hits(older) + ` LIMIT $2) AS page` +
		latestFirst
}

func (postgres) matchAll(words []string) string { return "'" + strings.Join(words, "' & '") + "'" }

func (d postgres) matchPrefix(_ context.Context, words []string) (string, error) {
	return d.matchAll(words) + ":*", nil
}
