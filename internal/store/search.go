package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/words"
)

// The limits of search.
const (
	maxIndexed   = 4 << 20 // bytes of one message, and an eighth of that in distinct words
	mostDistinct = 50_000  // words; PostgreSQL takes a megabyte of them
	longestWord  = 200     // bytes
	maxWords     = 16      // in a query
	maxEndings   = 200     // of its last word, that are looked up one by one
)

// index runs a statement on the row and the folded words of each message among entries.
func index(ctx context.Context, tx *sql.Tx, statement string, rows []int64, entries []chat.Entry) error {
	prepared, err := tx.PrepareContext(ctx, statement)
	if err != nil {
		return err
	}
	defer func() { _ = prepared.Close() }()
	for i := range entries {
		if entries[i].Kind != chat.KindMessage {
			continue
		}
		if _, err := prepared.ExecContext(ctx, rows[i], distinctWords(entries[i].Message.Text)); err != nil {
			return err
		}
	}
	return nil
}

func distinctWords(text string) string {
	var folded strings.Builder
	seen := map[string]bool{}
	for word := range words.In(chat.Head(text, maxIndexed)) {
		if len(word) <= longestWord && !seen[word] && len(seen) < mostDistinct && folded.Len() < maxIndexed/8 {
			seen[word] = true
			folded.WriteString(" " + word)
		}
	}
	return strings.TrimPrefix(folded.String(), " ")
}

func unindex(ctx context.Context, tx *sql.Tx, id string) error {
	var ids []int64
	entries, err := query(ctx, tx, func(rows *sql.Rows) (e chat.Entry, err error) {
		var body []byte
		ids = append(ids, 0)
		if err = rows.Scan(&ids[len(ids)-1], &body); err == nil {
			e, err = decodeEntry(body)
		}
		return e, err
	}, `SELECT id, body FROM entries WHERE conversation = (SELECT id FROM conversations WHERE id = $1 AND NOT temporary) ORDER BY id`, id)
	if err != nil {
		return err
	}
	return index(ctx, tx, `INSERT INTO words (words, rowid, text) VALUES ('delete', $1, $2)`, ids, entries)
}

// Search returns the messages that hold every word of text, the most recently stored first, whatever their case and
// accents. If none does, the last word may be the start of one. Nothing in text is syntax.
func (s *Store) Search(ctx context.Context, text string, offset, limit int) ([]chat.Hit, error) {
	folded := slices.Collect(words.In(chat.Head(text, 1024)))
	if len(folded) == 0 {
		return nil, nil
	}
	folded = folded[:min(len(folded), maxWords)]
	match := quoted(folded, "AND")
	if s.Shared() {
		match = "'" + strings.Join(folded, "' & '") + "'"
	}
	const shortestStart = 3
	whole, err := s.search(ctx, match, 0, 1)
	if err == nil && whole == nil && len(folded[len(folded)-1]) >= shortestStart {
		match, err = s.openEnded(ctx, match, folded)
	}
	if err != nil {
		return nil, err
	}
	return s.search(ctx, match, offset, limit)
}

func quoted(folded []string, operator string) string {
	return `"` + strings.Join(folded, `" `+operator+` "`) + `"`
}

// openEnded returns match with the last of its words as the start of one. For a prefix SQLite reads every match
// before it returns the first, and for whole words only those that are asked for, so a few endings are spelt out.
func (s *Store) openEnded(ctx context.Context, match string, folded []string) (string, error) {
	if s.Shared() {
		return match + ":*", nil
	}
	start := folded[len(folded)-1]
	endings := []string{start}
	for len(endings) <= maxEndings {
		after := endings[len(endings)-1] + " " // no word sorts between the two
		next, err := query(ctx, s.reader, scanText, `SELECT term FROM terms WHERE term >= $1 LIMIT 1`, after)
		if next == nil || !strings.HasPrefix(next[0], start) {
			return strings.TrimSuffix(match, `"`+start+`"`) + "(" + quoted(endings, "OR") + ")", err
		}
		endings = append(endings, next[0])
	}
	return match + "*", nil
}

func (s *Store) search(ctx context.Context, match string, offset, limit int) ([]chat.Hit, error) {
	matches := `words MATCH $1`
	if s.Shared() {
		matches = `text @@ $1::tsquery`
	}
	return query(ctx, s.reader, func(rows *sql.Rows) (hit chat.Hit, err error) {
		var body sql.RawBytes
		var e chat.Entry
		if err = rows.Scan(&hit.Conversation, &hit.Title, &body); err == nil {
			e, err = decodeEntry(body)
		}
		if err == nil {
			hit.Seq, hit.At, hit.Speaker, hit.Text = e.Seq, e.At, e.Message.Speaker(), e.Message.Text
		}
		return hit, err
	}, `SELECT conversation, title, body FROM (SELECT rowid FROM words WHERE `+matches+` ORDER BY rowid DESC LIMIT $2 OFFSET $3) AS found
		JOIN entries ON entries.id = found.rowid JOIN conversations ON conversations.id = conversation ORDER BY entries.id DESC`, match, limit, offset)
}
