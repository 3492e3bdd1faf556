package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"

	fastjson "github.com/segmentio/encoding/json"

	"precis/internal/chat"
)

// titleLength is how many characters of its first request name a conversation.
const titleLength = 60

// Append adds entries, already numbered, to a conversation's log: all of them or none.
func (s *Store) Append(ctx context.Context, id string, entries []chat.Entry) error {
	if len(entries) == 0 {
		return nil
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return s.appendEntries(ctx, tx, id, entries) })
}

func (s *Store) appendEntries(ctx context.Context, tx *sql.Tx, id string, entries []chat.Entry) error {
	temporary, err := tally(ctx, tx, id, entries)
	if err != nil {
		return err
	}
	insert, err := tx.PrepareContext(ctx, `INSERT INTO entries (conversation, seq, body, chain) VALUES ($1, $2, $3, NULLIF($4, '')) RETURNING id`)
	if err != nil {
		return err
	}
	defer func() { _ = insert.Close() }()
	rows := make([]int64, len(entries))
	for i := range entries {
		body, err := json.Marshal(&entries[i])
		if err != nil {
			return err
		}
		if err := insert.QueryRowContext(ctx, id, entries[i].Seq, string(body), entries[i].Chain).Scan(&rows[i]); err != nil {
			return err
		}
	}
	if temporary {
		return nil
	} else if s.Shared() {
		return index(ctx, tx, `INSERT INTO words VALUES ($1, array_to_tsvector(string_to_array($2, ' ')))`, rows, entries)
	}
	return index(ctx, tx, `INSERT INTO words (rowid, text) VALUES ($1, $2)`, rows, entries)
}

// tally brings what lists show of a conversation up to date.
func tally(ctx context.Context, tx *sql.Tx, id string, entries []chat.Entry) (temporary bool, err error) {
	messages, compactions, freed, title := 0, 0, 0, ""
	for i := range entries {
		switch e := &entries[i]; e.Kind {
		case chat.KindMessage:
			if messages++; title == "" && e.Message.IsRequest() {
				title = chat.Line(e.Message.Text, titleLength)
			}
		case chat.KindCompaction:
			if e.Compaction.Replaces == 0 {
				compactions, freed = compactions+1, freed+e.Compaction.Before-e.Compaction.After
			}
		case chat.KindMask:
			freed += e.Mask.Before - e.Mask.After
		}
	}
	err = tx.QueryRowContext(ctx, `UPDATE conversations SET updated = $2, messages = messages + $3, compactions = compactions + $4,
		title = CASE title WHEN '' THEN $5 ELSE title END, proxied = proxied OR $6, freed = freed + $7 WHERE id = $1 RETURNING temporary`,
		id, entries[len(entries)-1].At.UnixMilli(), messages, compactions, storable(title), chat.Proxied(entries), freed).Scan(&temporary)
	if errors.Is(err, sql.ErrNoRows) {
		return false, notFound(id)
	}
	return temporary, err
}

// decodeEntry reads a stored entry. That is most of the time that a long conversation takes to open, hence the faster decoder.
func decodeEntry(body []byte) (e chat.Entry, err error) {
	err = fastjson.Unmarshal(body, &e)
	return e, err
}

// Log returns the entries of a conversation after the one numbered after.
func (s *Store) Log(ctx context.Context, id string, after int) ([]chat.Entry, error) {
	next := after
	return query(ctx, s.reader, func(rows *sql.Rows) (e chat.Entry, err error) {
		var body sql.RawBytes
		if err := rows.Scan(&body); err != nil {
			return e, err
		}
		next++
		if e, err = decodeEntry(body); err != nil || e.Seq != next || e.Parent >= e.Seq {
			return e, fmt.Errorf("entry %d of conversation %s is missing or damaged; restore a backup", next, id)
		}
		return e, nil
	}, `SELECT body FROM entries WHERE conversation = $1 AND seq > $2 ORDER BY seq`, id, after)
}

// Place names one entry.
type Place struct {
	Conversation string
	Seq          int
}

// Chained returns the place of the newest entry with the given chain, or the zero Place.
func (s *Store) Chained(ctx context.Context, chain string) (Place, error) {
	found, err := query(ctx, s.reader, func(rows *sql.Rows) (p Place, err error) {
		err = rows.Scan(&p.Conversation, &p.Seq)
		return p, err
	}, `SELECT conversation, seq FROM entries WHERE chain = $1 ORDER BY id DESC LIMIT 1`, chain)
	if len(found) == 0 {
		return Place{}, err
	}
	return found[0], err
}
