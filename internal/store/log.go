package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"precis/internal/chat"
)

// titleLength is how many characters of its first request name a conversation.
const titleLength = 60

// row is an entry as it is stored. Rows are made before their transaction begins, to keep that short.
type row struct {
	seq   int
	body  string
	chain string
	at    time.Time
	words string // for the search index; empty if it does not go there

	sources []string // the other conversations that it quotes
}

func newRow(e *chat.Entry) (row, error) {
	body, err := json.Marshal(e)
	return row{seq: e.Seq, body: string(body), chain: e.Chain, at: e.At, words: wordsOf(e), sources: sourcesOf(e)}, err
}

// decodeEntry reads a stored entry. That is most of the time that a long conversation takes to open, hence the faster
// decoder.
func decodeEntry(body []byte) (e chat.Entry, err error) {
	err = fastjson.Unmarshal(body, &e)
	return e, err
}

// Append adds entries, already numbered, to a conversation's log: all of them or none.
func (s *Store) Append(ctx context.Context, id string, entries []chat.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	rows := make([]row, len(entries))
	for i := range entries {
		r, err := newRow(&entries[i])
		if err != nil {
			return err
		}
		rows[i] = r
	}
	saved, err := s.savedBy(context.WithoutCancel(ctx), id, entries) // as the write is not cancelled either
	if err != nil {
		return err
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		temporary, err := updateTotals(ctx, tx, id, entries, saved)
		if err != nil {
			return err
		}
		if temporary {
			for i := range rows {
				rows[i].words = ""
			}
		}
		if err := noteWithdrawals(ctx, tx, id, entries); err != nil {
			return err
		}
		return s.insert(ctx, tx, id, rows)
	})
}

// insert stores rows, and then indexes them. Each statement is closed with the transaction.
func (s *Store) insert(ctx context.Context, tx *sql.Tx, id string, rows []row) error {
	insert, err := tx.PrepareContext(ctx,
		`INSERT INTO entries (conversation, seq, body, chain) VALUES ($1, $2, $3, NULLIF($4, '')) RETURNING id`)
	if err != nil {
		return err
	}
	added := make([]indexRow, len(rows))
	for i, r := range rows {
		added[i] = indexRow{at: r.at, words: r.words}
		if err := insert.QueryRowContext(ctx, id, r.seq, r.body, r.chain).Scan(&added[i].id); err != nil {
			return err
		}
		if err := addQuotations(ctx, tx, id, r.sources); err != nil {
			return err
		}
	}
	if len(rows) > 0 && rows[0].seq == 1 { // an import has brought its title and tags
		if err := relabel(ctx, tx, id); err != nil {
			return err
		}
	}
	return s.dialect.index(ctx, tx, added)
}

// totals is what some entries add to what lists show of a conversation's messages.
type totals struct {
	messages int
	title    string // the start of the first request
	goesOn   bool   // they hold more than replies and lookups
	due      int    // results of the last lookup that are still to come
}

func (t *totals) add(e *chat.Entry) {
	if e.Kind != chat.KindMessage || e.Origin != 0 { // a copy was counted on its first branch
		return
	}
	t.messages++
	switch {
	case e.Lookup:
		t.due = len(e.Message.Calls)
	case t.due > 0:
		t.due--
	case !e.IsReply():
		t.goesOn = true
	}
	if t.title == "" && e.Message.IsRequest() {
		t.title = chat.Line(e.Message.Text, titleLength)
	}
}

// updateTotals adds entries to the counts, title and tier that lists show of a conversation.
func updateTotals(
	ctx context.Context, tx *sql.Tx, id string, entries []chat.Entry, by saved,
) (temporary bool, err error) {
	var t totals
	for i := range entries {
		t.add(&entries[i])
	}
	updated := entries[len(entries)-1].At.UnixMilli()
	err = tx.QueryRowContext(ctx, `UPDATE conversations SET
			updated = $2,
			version = version + 1,
			messages = messages + $3,
			compactions = CASE WHEN $9 THEN 0 ELSE compactions END + $4,
			freed = CASE WHEN $9 THEN 0 ELSE freed END + $5,
			title = CASE title WHEN '' THEN $6 ELSE title END,
			proxied = proxied OR $7,
			tier = CASE WHEN tier = '`+string(chat.OneShot)+`' AND messages > 0 AND $8 THEN '' ELSE tier END
		WHERE id = $1 AND `+whole+` RETURNING temporary`,
		id, updated, t.messages, by.compactions, by.freed, storable(t.title), chat.Proxied(entries), t.goesOn, by.anew,
	).Scan(&temporary)
	if errors.Is(err, sql.ErrNoRows) {
		return false, notFound(id)
	}
	return temporary, err
}

// Log returns the entries of a conversation after the one numbered after.
func (s *Store) Log(ctx context.Context, id string, after int) ([]chat.Entry, error) {
	seq := after
	scan := func(rows *sql.Rows) (chat.Entry, error) {
		var body sql.RawBytes
		if err := rows.Scan(&body); err != nil {
			return chat.Entry{}, err
		}
		seq++
		e, err := decodeEntry(body)
		if err != nil || e.Seq != seq || e.Parent >= e.Seq {
			return e, fmt.Errorf("entry %d of conversation %s is missing or damaged; restore a backup", seq, id)
		}
		return e, nil
	}
	return query(ctx, s.reader, scan, `SELECT body FROM entries WHERE conversation = $1 AND seq > $2
		AND EXISTS (SELECT 1 FROM conversations WHERE id = $1 AND `+whole+`) ORDER BY seq`, id, after)
}

// Place names one entry.
type Place struct {
	Conversation string
	Seq          int
}

// Chained returns the places of the newest entries, at most so many, whose chains have a prefix. A chain is
// lower-case letters and digits, and ends in hex digits.
func (s *Store) Chained(ctx context.Context, prefix string, most int) ([]Place, error) {
	const afterEveryDigit = "g"
	scan := func(rows *sql.Rows) (p Place, err error) {
		err = rows.Scan(&p.Conversation, &p.Seq)
		return p, err
	}
	// The inner query reads only the index. Without "+ 0", PostgreSQL may walk the whole table in order instead.
	return query(ctx, s.reader, scan, `SELECT conversation, seq FROM entries
		WHERE id IN (SELECT id FROM entries WHERE chain >= $1 AND chain < $2 ORDER BY id + 0 DESC LIMIT $3)
		AND EXISTS (SELECT 1 FROM conversations WHERE conversations.id = conversation AND `+whole+`)
		ORDER BY id DESC`, prefix, prefix+afterEveryDigit, most)
}
