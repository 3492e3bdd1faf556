package store

import (
	"context"
	"database/sql"
	"strings"
)

func (postgres) indexStatement() string {
	return `INSERT INTO words VALUES ($1, array_to_tsvector(string_to_array($2, ' ')))
		ON CONFLICT (rowid) DO UPDATE SET text = words.text || excluded.text`
}

// unindex has nothing to do, since the words are deleted with their entries.
func (postgres) unindex(context.Context, *sql.Tx, string, int) error { return nil }

// newestWords is so many that a common word fills a page from them, and so few that reading them all is quick.
const newestWords = `(SELECT rowid, text FROM words ORDER BY rowid DESC LIMIT 10000) AS newest`

// matchStatement reads the newest rows one by one, and asks the index only if they do not fill the page. The index
// gives every match before the first, so it is slow for a common word; but left to itself, the planner takes many a
// rare word for common and reads the whole table. The subquery hides the words from it, and OFFSET 0 keeps the steps
// apart.
func (postgres) matchStatement() string {
	const (
		matches = ` WHERE text @@ (SELECT $1::tsquery)`
		recent  = `SELECT rowid FROM ` + newestWords + matches
		older   = `SELECT rowid FROM (SELECT rowid FROM words` + matches + ` OFFSET 0) AS indexed
			WHERE rowid < (SELECT min(rowid) FROM ` + newestWords + `) ORDER BY rowid DESC OFFSET 0`
	)
	hits := func(rows string) string {
		return `(SELECT rowid, conversation, title, body FROM (` + rows + `) AS found
			JOIN entries ON entries.id = rowid JOIN conversations ON conversations.id = conversation
			WHERE ` + whole + ` ORDER BY rowid DESC LIMIT $2)`
	}
	return `SELECT conversation, title, body FROM (` + hits(recent) + ` UNION ALL ` + hits(older) + ` LIMIT $2) AS page
		ORDER BY rowid DESC`
}

func (postgres) matchAll(words []string) string { return "'" + strings.Join(words, "' & '") + "'" }

func (d postgres) matchPrefix(_ context.Context, words []string) (string, error) {
	return d.matchAll(words) + ":*", nil
}
