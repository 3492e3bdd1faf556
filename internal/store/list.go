package store

import (
	"context"
	"database/sql"
	"time"

	"precis/internal/chat"
)

// listed is true of the conversations that lists show.
const listed = `messages > 0 AND NOT temporary`

// Filter chooses conversations. The zero value chooses all that are not archived.
type Filter struct {
	Archived bool
	Tag      string // if set, only those that have it
}

// filtered is true of the conversations that a Filter's two arguments choose. Both databases have replace, and it has
// no wildcards.
const filtered = `archived = $1 AND ` + listed + ` AND ($2 = '' OR replace(tags, $2, '') <> tags)`

func (f Filter) storedTag() string { return joinTags(cleanTags(chat.Head(f.Tag, maxTagText))) }

// List returns conversations that have messages: the starred, and then the others, the most recently changed first.
func (s *Store) List(ctx context.Context, filter Filter, offset, limit int) ([]chat.Conversation, error) {
	return query(ctx, s.reader, scanConversation, `SELECT `+conversationColumns+` FROM conversations WHERE `+filtered+`
		ORDER BY starred DESC, updated DESC, id LIMIT $3 OFFSET $4`, filter.Archived, filter.storedTag(), limit, offset)
}

// Count returns how many conversations List has for a filter.
func (s *Store) Count(ctx context.Context, filter Filter) (int, error) {
	scan := func(rows *sql.Rows) (count int, err error) {
		err = rows.Scan(&count)
		return count, err
	}
	return first(ctx, s.reader, scan, `SELECT count(*) FROM conversations WHERE `+filtered,
		filter.Archived, filter.storedTag())
}

// Archive takes a conversation off the usual lists, or puts it back.
func (s *Store) Archive(ctx context.Context, id string, archived bool) error {
	return s.exec(ctx, `UPDATE conversations SET archived = $2 WHERE id = $1`, id, archived)
}

// Star keeps a conversation at the top of lists, or lets it go.
func (s *Store) Star(ctx context.Context, id string, starred bool) error {
	return s.exec(ctx, `UPDATE conversations SET starred = $2 WHERE id = $1`, id, starred)
}

// MakeTemporary keeps a conversation that has no messages yet out of lists and searches for good.
func (s *Store) MakeTemporary(ctx context.Context, id string) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		made, err := changes(ctx, tx, `UPDATE conversations SET temporary = TRUE, title = 'Temporary chat', named = TRUE
			WHERE id = $1 AND messages = 0`, id)
		if err == nil && !made {
			return chat.Errorf(chat.CodeBadRequest,
				"This conversation has begun, so it cannot become temporary. Delete it, or start a new one.")
		}
		return err
	})
}

// Expired lists the temporary conversations that last changed before the given time.
func (s *Store) Expired(ctx context.Context, before time.Time) ([]string, error) {
	return query(ctx, s.reader, scanText,
		`SELECT id FROM conversations WHERE temporary AND updated < $1 AND `+whole, before.UnixMilli())
}
