package store

import (
	"context"
	"database/sql"

	"precis/internal/chat"
)

// listed is true of the conversations that lists show.
const listed = `messages > 0 AND NOT temporary AND tier <> '` + string(chat.ProjectFile) + `'`

// Filter chooses conversations. The zero value chooses all that are not archived.
type Filter struct {
	Archived bool
	Tag      string // if set, only those that have it
	Project  string // if set, only those in the project with this id
	Shelf    Shelf
	Under    string // if set, what is listed under the run with this id, whatever the other fields say
}

// condition is true of the conversations that f chooses, given its arguments. Both databases have replace, and it has
// no wildcards.
func (f Filter) condition() string {
	return `archived = $1 AND ` + listed + ` AND ($2 = '' OR replace(tags, $2, '') <> tags)
		AND ($3 = '' OR project = $3) AND ` + f.Shelf.condition()
}

func (f Filter) arguments(more ...any) []any {
	tag := joinTags(cleanTags(chat.Head(f.Tag, maxTagText)))
	return append([]any{f.Archived, tag, storable(f.Project)}, more...)
}

// List returns conversations that have messages: the starred, and then the others, the most recently changed first.
func (s *Store) List(ctx context.Context, filter Filter, offset, limit int) ([]chat.Conversation, error) {
	if filter.Under != "" {
		return s.listUnder(ctx, filter.Under, offset, limit)
	}
	found, err := query(ctx, s.reader, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE `+filter.condition()+` ORDER BY starred DESC, updated DESC, id LIMIT $4 OFFSET $5`,
		filter.arguments(limit, offset)...)
	if err != nil {
		return nil, err
	}
	return found, s.countUnder(ctx, found)
}

// Count returns how many conversations List has for a filter.
func (s *Store) Count(ctx context.Context, filter Filter) (int, error) {
	if filter.Under != "" {
		run, err := s.Conversation(ctx, filter.Under)
		return run.Under, err
	}
	return first(ctx, s.reader, scanNumber, `SELECT count(*) FROM conversations WHERE `+filter.condition(),
		filter.arguments()...)
}

// Archive takes a conversation off the usual lists, or puts it back.
func (s *Store) Archive(ctx context.Context, id string, archived bool) error {
	return s.exec(ctx, `UPDATE conversations SET archived = $2 WHERE id = $1`, id, archived)
}

// Star keeps a conversation at the top of lists, or lets it go.
func (s *Store) Star(ctx context.Context, id string, starred bool) error {
	return s.exec(ctx, `UPDATE conversations SET starred = $2 WHERE id = $1`, id, starred)
}

// MakeTemporary keeps a conversation that has no messages yet out of lists, searches and projects for good.
func (s *Store) MakeTemporary(ctx context.Context, id string) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		made, err := changes(ctx, tx, `UPDATE conversations
			SET temporary = TRUE, title = 'Temporary chat', named = TRUE, project = '' WHERE id = $1 AND messages = 0`, id)
		if err == nil && !made {
			return chat.Errorf(chat.CodeBadRequest,
				"This conversation has begun, so it cannot become temporary. Delete it, or start a new one.")
		}
		return err
	})
}
