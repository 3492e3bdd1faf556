package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"strings"
	"time"

	"precis/internal/chat"
)

const conversationColumns = `id, title, created, updated, messages, compactions, proxied`

// Create starts an empty conversation.
func (s *Store) Create(ctx context.Context) (chat.Conversation, error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	c := chat.Conversation{ID: strings.ToLower(rand.Text()[:16]), Created: now, Updated: now}
	return c, s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO conversations (id, created, updated) VALUES ($1, $2, $2)`, c.ID, now.UnixMilli())
		return err
	})
}

// Conversation returns the conversation called id.
func (s *Store) Conversation(ctx context.Context, id string) (chat.Conversation, error) {
	found, err := query(ctx, s.reader, scanConversation, `SELECT `+conversationColumns+` FROM conversations WHERE id = $1`, id)
	if err != nil {
		return chat.Conversation{}, err
	}
	if len(found) == 0 {
		return chat.Conversation{}, notFound(id)
	}
	return found[0], nil
}

func notFound(id string) error {
	return chat.Errorf(chat.CodeNotFound, "There is no conversation %q. Pick one from the history, or start a new one.", chat.Line(id, 40))
}

// List returns conversations that have messages, the most recently changed first.
func (s *Store) List(ctx context.Context, offset, limit int) ([]chat.Conversation, error) {
	return query(ctx, s.reader, scanConversation,
		`SELECT `+conversationColumns+` FROM conversations WHERE messages > 0 ORDER BY updated DESC, id LIMIT $1 OFFSET $2`, limit, offset)
}

// Sweep removes conversations that were opened before the given time and never used.
func (s *Store) Sweep(ctx context.Context, before time.Time) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `DELETE FROM conversations WHERE messages = 0 AND updated < $1
			AND NOT EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id)`, before.UnixMilli())
		return err
	})
}

func scanConversation(rows *sql.Rows) (c chat.Conversation, err error) {
	var created, updated int64
	err = rows.Scan(&c.ID, &c.Title, &created, &updated, &c.Messages, &c.Compactions, &c.Proxied)
	c.Created, c.Updated = time.UnixMilli(created).UTC(), time.UnixMilli(updated).UTC()
	return c, err
}
