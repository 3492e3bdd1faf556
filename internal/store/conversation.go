package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"strings"
	"time"

	"precis/internal/chat"
)

// A large conversation is imported, and deleted, over many transactions. Meanwhile its count of messages is negative,
// and says which is happening. Every query that shows a conversation, or adds to one, must test whole.
const (
	importing = `-1`
	deleting  = `-2`
	whole     = `messages >= 0`
)

const conversationColumns = `id, title, created, updated, messages, compactions, freed,
	proxied, archived, named, starred, temporary, tags, tier, session,
	project, coalesce((SELECT name FROM projects WHERE projects.id = project), ''), excluded, excluded_messages, remembers`

func scanConversation(rows *sql.Rows) (c chat.Conversation, err error) {
	var created, updated int64
	var tags, excluded string
	err = rows.Scan(&c.ID, &c.Title, &created, &updated, &c.Messages, &c.Compactions, &c.Freed,
		&c.Proxied, &c.Archived, &c.Named, &c.Starred, &c.Temporary, &tags, &c.Tier, &c.Session,
		&c.ProjectID, &c.Project, &c.Excluded, &excluded, &c.Remembers)
	c.ExcludedMessages = splitNumbers(excluded)
	c.Created = time.UnixMilli(created).UTC()
	c.Updated = time.UnixMilli(updated).UTC()
	c.Tags = cleanTags(tags)
	return c, err
}

// Create starts an empty conversation.
func (s *Store) Create(ctx context.Context) (chat.Conversation, error) { return s.CreateIn(ctx, "") }

// CreateIn is Create in the project with that id.
func (s *Store) CreateIn(ctx context.Context, project string) (chat.Conversation, error) {
	now := time.Now().UTC().Truncate(time.Millisecond)
	c := chat.Conversation{ID: newID(), Created: now, Updated: now}
	err := s.exec(ctx, `INSERT INTO conversations (id, created, updated, project) VALUES ($1, $2, $2, $3)`,
		c.ID, now.UnixMilli(), project)
	return c, err
}

func newID() string {
	const length = 16 // 80 random bits
	return strings.ToLower(rand.Text()[:length])
}

// Conversation returns the conversation called id.
func (s *Store) Conversation(ctx context.Context, id string) (chat.Conversation, error) {
	found, err := s.Conversations(ctx, []string{id})
	switch {
	case err != nil:
		return chat.Conversation{}, err
	case len(found) == 0:
		return chat.Conversation{}, notFound(id)
	}
	return found[0], nil
}

// Conversations returns those of some conversations that are there, each once.
func (s *Store) Conversations(ctx context.Context, ids []string) (found []chat.Conversation, err error) {
	seen := map[string]bool{}
	for _, id := range ids {
		c, err := first(ctx, s.reader, scanConversation,
			`SELECT `+conversationColumns+` FROM conversations WHERE id = $1 AND `+whole, storable(id))
		if err != nil {
			return nil, err
		}
		if c.ID != "" && !seen[c.ID] {
			seen[c.ID] = true
			found = append(found, c)
		}
	}
	return found, s.countUnder(ctx, found)
}

// Title returns that of a conversation, or "" if it cannot be had.
func (s *Store) Title(ctx context.Context, id string) string {
	title, _ := first(ctx, s.reader, scanText, `SELECT title FROM conversations WHERE id = $1`, storable(id))
	return title
}

func notFound(id string) error {
	const shown = 40 // characters
	return chat.Errorf(chat.CodeNotFound,
		"There is no conversation %q. Pick one from the history, or start a new one.", chat.Line(id, shown))
}

// Rename sets a title. Unless the user gave it, it replaces only the conversation's first words.
func (s *Store) Rename(ctx context.Context, id, title string, byUser bool) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		const rename = `UPDATE conversations SET title = $2, named = TRUE WHERE id = $1 AND (NOT named OR $3)`
		if _, err := tx.ExecContext(ctx, rename, id, storable(title), byUser); err != nil {
			return err
		}
		return relabel(ctx, tx, id)
	})
}
