package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"strings"
	"time"

	"precis/internal/chat"
)

const conversationColumns = `id, title, created, updated, messages, compactions, freed, proxied, archived, named, starred, temporary, tags`

// Create starts an empty conversation.
func (s *Store) Create(ctx context.Context) (chat.Conversation, error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	c := chat.Conversation{ID: newID(), Created: now, Updated: now}
	return c, s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, `INSERT INTO conversations (id, created, updated) VALUES ($1, $2, $2)`, c.ID, now.UnixMilli())
		return err
	})
}

func newID() string { return strings.ToLower(rand.Text()[:16]) }

// Conversation returns the conversation called id.
func (s *Store) Conversation(ctx context.Context, id string) (chat.Conversation, error) {
	found, err := query(ctx, s.reader, scanConversation, `SELECT `+conversationColumns+` FROM conversations WHERE id = $1`, storable(id))
	if err != nil {
		return chat.Conversation{}, err
	}
	if len(found) == 0 {
		return chat.Conversation{}, notFound(id)
	}
	return found[0], nil
}

// storable returns text as both databases take it.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", ""), "")
}

func notFound(id string) error {
	return chat.Errorf(chat.CodeNotFound, "There is no conversation %q. Pick one from the history, or start a new one.", chat.Line(id, 40))
}

// Rename sets a title. Unless the user gave it, it replaces only the conversation's first words.
func (s *Store) Rename(ctx context.Context, id, title string, byUser bool) error {
	return s.exec(ctx, `UPDATE conversations SET title = $2, named = TRUE WHERE id = $1 AND (NOT named OR $3)`, id, storable(title), byUser)
}

// Delete removes a conversation so that none of its text stays in any file.
// PostgreSQL frees the space when it next vacuums.
func (s *Store) Delete(ctx context.Context, id string) error {
	if s.Shared() {
		return s.exec(ctx, `WITH struck AS (DELETE FROM turns WHERE conversation = $1) DELETE FROM conversations WHERE id = $1`, id)
	}
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if err := unindex(ctx, tx, id); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM conversations WHERE id = $1`, id)
		return err
	})
	if err == nil {
		_, err = s.writer.ExecContext(ctx, `PRAGMA wal_checkpoint(truncate)`)
	}
	return err
}

// Import stores a whole conversation and returns its id, unless it is there already: one of that origin,
// or of that id. An empty id gets a new one, and a temporary conversation is kept like any other.
func (s *Store) Import(ctx context.Context, c chat.Conversation, origin string, log []chat.Entry) (id string, fresh bool, err error) {
	tags := cleanTags(strings.Join(c.Tags, ","))
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `SELECT id FROM conversations WHERE origin = $1
			OR id = $2 AND EXISTS (SELECT 1 FROM entries WHERE conversation = $2 AND seq = $3)`, origin, c.ID, len(log)).Scan(&id)
		if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		if id, fresh = c.ID, true; id == "" || tx.QueryRowContext(ctx, `SELECT id FROM conversations WHERE id = $1`, id).Scan(&id) == nil {
			id = newID() // a longer version of one that is here goes beside it
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO conversations (id, title, created, updated, archived, named, origin, starred, tags)
			VALUES ($1, $2, $3, $3, $4, $5, NULLIF($6, ''), $7, $8)`,
			id, storable(c.Title), c.Created.UnixMilli(), c.Archived, c.Named, origin, c.Starred, joinTags(tags[:min(len(tags), maxTags)])); err != nil {
			return err
		}
		return s.appendEntries(ctx, tx, id, log)
	})
	return id, fresh, err
}

// Sweep removes conversations that were opened before the given time and never used.
func (s *Store) Sweep(ctx context.Context, before time.Time) error {
	return s.exec(ctx, `DELETE FROM conversations WHERE messages = 0 AND updated < $1
		AND NOT EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id)`, before.UnixMilli())
}

func scanConversation(rows *sql.Rows) (c chat.Conversation, err error) {
	var created, updated int64
	var tags string
	err = rows.Scan(&c.ID, &c.Title, &created, &updated, &c.Messages, &c.Compactions, &c.Freed, &c.Proxied, &c.Archived, &c.Named, &c.Starred, &c.Temporary, &tags)
	c.Tags = cleanTags(tags)
	c.Created, c.Updated = time.UnixMilli(created).UTC(), time.UnixMilli(updated).UTC()
	return c, err
}
