package store

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/words"
)

// The limits of the index, for one message.
const (
	maxIndexed       = 4 << 20   // bytes of its text
	maxDistinctBytes = 512 << 10 // of its distinct words; PostgreSQL takes a megabyte
	maxDistinct      = 50_000    // words
	longestWord      = 200       // bytes
)

// The limits of a query.
const (
	maxQuery      = 1024 // bytes
	maxWords      = 16
	shortestStart = 3 // bytes of a word that is taken as the start of one; fewer would match nearly everything
)

// wordsOf returns the distinct folded words of an entry, or null for one that is not searched.
func wordsOf(e *chat.Entry) sql.NullString {
	if e.Kind != chat.KindMessage || e.Message == nil {
		return sql.NullString{}
	}
	var folded strings.Builder
	seen := map[string]bool{}
	for word := range words.In(chat.Head(e.Message.Text, maxIndexed)) {
		if len(seen) >= maxDistinct || folded.Len() >= maxDistinctBytes {
			break
		}
		if len(word) <= longestWord && !seen[word] {
			seen[word] = true
			folded.WriteByte(' ')
			folded.WriteString(word)
		}
	}
	return sql.NullString{String: strings.TrimPrefix(folded.String(), " "), Valid: true}
}

// Search returns the messages that hold every word of text, the most recently stored first, whatever their case and
// accents. If none does, the last word may be the start of one. Nothing in text is syntax.
func (s *Store) Search(ctx context.Context, text string, offset, limit int) ([]chat.Hit, error) {
	folded := slices.Collect(words.In(chat.Head(text, maxQuery)))
	if len(folded) == 0 {
		return nil, nil
	}
	match, err := s.match(ctx, folded[:min(len(folded), maxWords)])
	if err != nil {
		return nil, err
	}
	return s.search(ctx, match, offset, limit)
}

// match returns the query for whole words if that finds anything, and else the one with an open end.
func (s *Store) match(ctx context.Context, folded []string) (string, error) {
	match := s.dialect.matchAll(folded)
	if len(folded[len(folded)-1]) < shortestStart {
		return match, nil
	}
	hits, err := s.search(ctx, match, 0, 1)
	if err != nil || hits != nil {
		return match, err
	}
	return s.dialect.matchStart(ctx, folded)
}

func (s *Store) search(ctx context.Context, match string, offset, limit int) ([]chat.Hit, error) {
	// CROSS JOIN makes SQLite start from the index, which gives rows in this order without sorting them.
	return query(ctx, s.reader, scanHit, `SELECT conversation, title, body
		FROM words CROSS JOIN entries CROSS JOIN conversations
		WHERE `+s.dialect.matchClause()+` AND entries.id = words.rowid AND conversations.id = conversation
		AND `+whole+` ORDER BY words.rowid DESC LIMIT $2 OFFSET $3`, match, limit, offset)
}

func scanHit(rows *sql.Rows) (hit chat.Hit, err error) {
	var body sql.RawBytes
	if err := rows.Scan(&hit.Conversation, &hit.Title, &body); err != nil {
		return hit, err
	}
	e, err := decodeEntry(body)
	if err != nil || e.Message == nil {
		return hit, errors.New("conversation " + hit.Conversation + " is damaged; delete it, or restore a backup")
	}
	hit.Seq = e.Seq
	hit.At = e.At
	hit.Speaker = e.Message.Speaker()
	hit.Text = e.Message.Text
	return hit, nil
}
