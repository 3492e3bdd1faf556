package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
)

// FTS5 gives its matches in the order of their numbers, and any other order would take reading them all. So the number
// of a row in the index is the second of its entry, followed by the entry's id in the lower bits.
const (
	idBits     = 30
	idMask     = `((1 << 30) - 1)`  // those bits, in SQL
	lastSecond = 1<<(63-idBits) - 1 // in the year 2242
)

// maxCompletions is how many completions of a query's last word are looked up one by one.
const maxCompletions = 200

var errOutOfIDs = errors.New("a SQLite database holds a billion entries at most; move to PostgreSQL with precis copy")

// numberedRow is a row of the index, under its number there.
type numberedRow struct {
	number int64
	words  string
}

func (r indexRow) numbered() numberedRow {
	return numberedRow{number: min(max(r.at.Unix(), 0), lastSecond)<<idBits | r.id, words: r.words}
}

func (*sqlite) index(ctx context.Context, tx *sql.Tx, rows []indexRow) error {
	numbered := make([]numberedRow, len(rows))
	for i, r := range rows {
		if r.id >= 1<<idBits {
			return errOutOfIDs
		}
		numbered[i] = r.numbered()
	}
	return runInOrder(ctx, tx, `INSERT INTO words (rowid, text) VALUES ($1, $2)`, numbered)
}

// runInOrder runs a statement for each row that has words. FTS5 writes them together only if their numbers ascend.
func runInOrder(ctx context.Context, tx *sql.Tx, statement string, rows []numberedRow) error {
	prepared, err := tx.PrepareContext(ctx, statement) // it is closed with the transaction
	if err != nil {
		return err
	}
	slices.SortFunc(rows, func(a, b numberedRow) int { return cmp.Compare(a.number, b.number) })
	for _, r := range rows {
		if r.words == "" {
			continue
		}
		if _, err := prepared.ExecContext(ctx, r.number, r.words); err != nil {
			return err
		}
	}
	return nil
}

// matchStatement starts from the index, by CROSS JOIN, since that gives rows in this order without sorting them.
func (*sqlite) matchStatement() string {
	return `SELECT conversation, title, body FROM words CROSS JOIN entries CROSS JOIN conversations
		WHERE words MATCH $1 AND entries.id = words.rowid & ` + idMask + ` AND conversations.id = conversation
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
			longer := quoted(completions[1:], "OR") // the word itself has found nothing, and may be very common
			return strings.TrimSuffix(match, `"`+start+`"`) + "(" + longer + ")", err
		}
	}
	return match + "*", nil
}
