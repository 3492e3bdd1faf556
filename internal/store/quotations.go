package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"

	"precis/internal/chat"
)

// A conversation may keep a quotation only while its source gives it. Whatever may end that, such as a delete, adds the
// conversations concerned to the table rechecks in the same transaction, so that a crash loses nothing. So does each
// new quotation, whose source may have gone since it was found. Unquote works through that table.

const onRecheck = ` ON CONFLICT (conversation) DO UPDATE SET token = excluded.token`

func sourcesOf(e *chat.Entry) (sources []string) {
	for _, p := range e.Passages {
		if p.IsRemembered() && !slices.Contains(sources, p.Source.Conversation) {
			sources = append(sources, p.Source.Conversation)
		}
	}
	return sources
}

func addQuotations(ctx context.Context, tx *sql.Tx, id string, sources []string) error {
	if sources == nil {
		return nil
	}
	for _, source := range sources {
		_, err := tx.ExecContext(ctx, `INSERT INTO quotations (conversation, source) VALUES ($1, $2)
			ON CONFLICT DO NOTHING`, id, storable(source))
		if err != nil {
			return err
		}
	}
	_, err := tx.ExecContext(ctx, `INSERT INTO rechecks (conversation, token) VALUES ($1, $2)`+onRecheck, id, newID())
	return err
}

// noteWithdrawals has the quotations of a conversation checked, if its new entries may take a message back.
func noteWithdrawals(ctx context.Context, tx *sql.Tx, id string, entries []chat.Entry) error {
	if !slices.ContainsFunc(entries, func(e chat.Entry) bool { return e.MayWithdraw() }) {
		return nil
	}
	return refile(ctx, tx, []string{id}, `UPDATE quotations SET withdrew = TRUE WHERE source = $1`)
}

// refile runs, for each conversation as $1, a statement that may change what it gives or gets.
func refile(ctx context.Context, tx *sql.Tx, ids []string, statement string, args ...any) error {
	for _, id := range ids {
		if _, err := tx.ExecContext(ctx, statement, append([]any{id}, args...)...); err != nil {
			return err
		}
	}
	return addRechecks(ctx, tx, ids)
}

// addRechecks has the quotations checked that some conversations give or get.
func addRechecks(ctx context.Context, tx *sql.Tx, ids []string) error {
	return execAmong(ctx, tx, ids, func(list string) string {
		return `INSERT INTO rechecks (conversation, token) SELECT DISTINCT conversation, '` + newID() + `'
			FROM quotations WHERE source IN ` + list + ` OR conversation IN ` + list + onRecheck
	})
}

// Recheck is a row of that table.
type Recheck struct {
	Conversation string
	token        string
	erasing      bool
}

// Unquote removes from every log the quotations that it may no longer have. It returns the conversations that have lost
// some, until Erased is told that their copies are gone too: in memory, in saved slots and, by Purge, in the files.
func (s *Store) Unquote(ctx context.Context) (changed []Recheck, err error) {
	scan := func(rows *sql.Rows) (r Recheck, err error) {
		err = rows.Scan(&r.Conversation, &r.token, &r.erasing)
		return r, err
	}
	due, err := query(ctx, s.reader, scan, `SELECT conversation, token, erasing FROM rechecks`)
	if err != nil {
		return nil, err
	}
	var unchanged []Recheck
	for _, r := range due {
		switch current, err := s.recheck(ctx, &r); {
		case err != nil:
			return nil, err
		case !current: // what was read is out of date
			return s.Unquote(ctx)
		case r.erasing:
			changed = append(changed, r)
		default:
			unchanged = append(unchanged, r)
		}
	}
	return changed, s.Erased(ctx, unchanged)
}

// Erased ends rechecks, except those for which a new reason has come.
func (s *Store) Erased(ctx context.Context, done []Recheck) error {
	if len(done) == 0 {
		return nil
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, r := range done {
			_, err := tx.ExecContext(ctx, `DELETE FROM rechecks WHERE conversation = $1 AND token = $2`, r.Conversation, r.token)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// recheck rewrites one log, and updates r. It reports false, and changes nothing, if r is no longer the table's row.
func (s *Store) recheck(ctx context.Context, r *Recheck) (current bool, err error) {
	entries, err := s.unquoted(ctx, r.Conversation)
	if err != nil || entries == nil {
		return true, err
	}
	seen := r.token
	r.token, r.erasing = newID(), true
	err = s.writeBatch(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
		current, err = changes(ctx, tx, `UPDATE rechecks SET token = $3, erasing = TRUE
			WHERE conversation = $1 AND token = $2`, r.Conversation, seen, r.token)
		if err != nil || !current {
			return err
		}
		return rewrite(ctx, tx, r.Conversation, entries)
	})
	return current, err
}

// rewrite stores entries in place of those with their numbers. It leaves the search index as it is.
func rewrite(ctx context.Context, tx *sql.Tx, id string, entries []chat.Entry) error {
	for _, e := range entries {
		body, _ := json.Marshal(&e) // it came from JSON
		const update = `UPDATE entries SET body = $3 WHERE conversation = $1 AND seq = $2`
		if _, err := tx.ExecContext(ctx, update, id, e.Seq, string(body)); err != nil {
			return err
		}
	}
	return nil
}

// unquoted returns the entries of a conversation that must change, as they are to be.
func (s *Store) unquoted(ctx context.Context, id string) ([]chat.Entry, error) {
	involved, err := query(ctx, s.reader, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE id IN (SELECT source FROM quotations WHERE conversation = $1 UNION SELECT $1) AND `+whole, id)
	if err != nil {
		return nil, err
	}
	byID := map[string]chat.Conversation{}
	for _, c := range involved {
		byID[c.ID] = c
	}
	if byID[id].ID == "" { // it is being deleted itself
		return nil, nil
	}
	paths, err := s.changedSources(ctx, id)
	if err != nil {
		return nil, err
	}
	log, err := readableLog(ctx, s.reader, id)
	return chat.Unquote(log, func(quoted chat.Passage) bool {
		source := byID[quoted.Source.Conversation]
		path, changed := paths[source.ID]
		return !source.Gives(byID[id].ProjectID, quoted.Source) || changed && !chat.StillSays(path, quoted)
	}), err
}

// changedSources returns the active branch of each source of a conversation that may have taken a message back.
// It leaves out one that is damaged.
func (s *Store) changedSources(ctx context.Context, id string) (map[string][]chat.Entry, error) {
	sources, err := query(ctx, s.reader, scanText,
		`SELECT source FROM quotations WHERE conversation = $1 AND withdrew`, id)
	paths := map[string][]chat.Entry{}
	for _, source := range sources {
		if log, damage := s.Log(ctx, source, 0); damage == nil {
			paths[source] = chat.Path(log, len(log))
		}
	}
	return paths, err
}

// readableLog returns a log in which a damaged entry is blank, so that it does not keep the others from being cleaned.
func readableLog(ctx context.Context, db querier, id string) ([]chat.Entry, error) {
	scan := func(rows *sql.Rows) (chat.Entry, error) {
		var seq int
		var body sql.RawBytes
		err := rows.Scan(&seq, &body)
		if e, damage := decodeEntry(body); damage == nil && e.Seq == seq {
			return e, err
		}
		return chat.Entry{Seq: seq}, err
	}
	return query(ctx, db, scan, `SELECT seq, body FROM entries WHERE conversation = $1 ORDER BY seq`, id)
}
