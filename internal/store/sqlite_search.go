package store

import (
	"context"
	"database/sql"
	"strings"
)

// maxCompletions is how many completions of a query's last word are looked up one by one.
const maxCompletions = 200

func (*sqlite) indexStatement() string { return `INSERT INTO words (rowid, text) VALUES ($1, $2)` }

// matchStatement starts from the index, by CROSS JOIN, since that gives rows in this order without sorting them.
func (*sqlite) matchStatement() string {
	return `SELECT conversation, title, body FROM words CROSS JOIN entries CROSS JOIN conversations
		WHERE words MATCH $1 AND entries.id = words.rowid AND conversations.id = conversation
		AND ` + whole + ` ORDER BY words.rowid DESC LIMIT $2`
}

func (*sqlite) matchAll(words []string) string { return quoted(words, "AND") }

func quoted(words []string, operator string) string {
	return `"` + strings.Join(words, `" `+operator+` "`) + `"`
}

// matchPrefix lists the completions of the last word, if they are few. For a prefix SQLite reads every match before
// it returns the first, and for whole words only those that are asked for.
func (d *sqlite) matchPrefix(ctx context.Context, words []string) (string, error) {
	match := d.matchAll(words)
	start := words[len(words)-1]
	completions := []string{start}
	for len(completions) <= maxCompletions {
		after := completions[len(completions)-1] + " " // no word sorts between the two
		next, err := first(ctx, d.reader, scanText, `SELECT term FROM terms WHERE term >= $1 LIMIT 1`, after)
		switch {
		case strings.HasPrefix(next, start):
			completions = append(completions, next)
		case len(completions) == 1:
			return "", err
		default:
			return strings.TrimSuffix(match, `"`+start+`"`) + "(" + quoted(completions, "OR") + ")", err
		}
	}
	return match + "*", nil
}

// stored is a row of entries.
type stored struct {
	id       int64
	body     []byte
	outdated bool // only its basic words are in the index
}

func scanStored(rows *sql.Rows) (s stored, err error) {
	err = rows.Scan(&s.id, &s.body, &s.outdated)
	return s, err
}

// unindex passes the words of each entry again, which a contentless FTS5 table needs in order to delete a row.
func (*sqlite) unindex(ctx context.Context, tx *sql.Tx, id string, after int) error {
	entries, err := query(ctx, tx, scanStored, `SELECT entries.id, body, seq <= outdated
		FROM conversations JOIN entries ON conversation = conversations.id
		WHERE conversations.id = $1 AND NOT temporary AND seq > $2 ORDER BY seq`, id, after)
	if err != nil {
		return err
	}
	var removed []string
	for _, entry := range entries {
		words, err := indexedWords(ctx, tx, entry)
		if err != nil {
			return err
		}
		if words == "" {
			continue
		}
		const remove = `INSERT INTO words (words, rowid, text) VALUES ('delete', $1, $2)`
		if _, err := tx.ExecContext(ctx, remove, entry.id, words); err != nil {
			return err
		}
		removed = append(removed, strings.Fields(words)...)
	}
	return replaceKeys(ctx, tx, removed)
}

// indexedWords returns the words under which a row was indexed. For a damaged one it must read the whole index.
func indexedWords(ctx context.Context, tx *sql.Tx, entry stored) (string, error) {
	e, err := decodeEntry(entry.body)
	switch {
	case err != nil || e.Seq == 0:
		return first(ctx, tx, scanText, `SELECT coalesce(group_concat(term, ' '), '') FROM terms WHERE doc = $1`, entry.id)
	case entry.outdated:
		return wordsOf(&e).basic, nil
	}
	return wordsOf(&e).all(), nil
}
