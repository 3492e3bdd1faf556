package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
)

// The limits of a conversation's tags.
const (
	maxTags    = 32
	tagLength  = 40       // characters
	maxTagText = 16 << 10 // bytes in which they are given
)

// listed is true of the conversations that lists show.
const listed = `messages > 0 AND NOT temporary`

// Filter chooses conversations. The zero value chooses all that are not archived.
type Filter struct {
	Archived bool
	Tag      string // if set, only those that have it
}

// List returns conversations that have messages: the starred, and then the others, the most recently changed first.
func (s *Store) List(ctx context.Context, filter Filter, offset, limit int) ([]chat.Conversation, error) {
	tag := joinTags(cleanTags(chat.Head(filter.Tag, maxTagText)))
	const hasTag = `($4 = '' OR replace(tags, $4, '') <> tags)` // both databases have replace, and it has no wildcards
	return query(ctx, s.reader, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE archived = $3 AND `+listed+` AND `+hasTag+`
		ORDER BY starred DESC, updated DESC, id LIMIT $1 OFFSET $2`, limit, offset, filter.Archived, tag)
}

// Archive takes a conversation off the usual lists, or puts it back.
func (s *Store) Archive(ctx context.Context, id string, archived bool) error {
	return s.exec(ctx, `UPDATE conversations SET archived = $2 WHERE id = $1`, id, archived)
}

// Star keeps a conversation at the top of lists, or lets it go.
func (s *Store) Star(ctx context.Context, id string, starred bool) error {
	return s.exec(ctx, `UPDATE conversations SET starred = $2 WHERE id = $1`, id, starred)
}

// Tag replaces a conversation's tags by those in text, with commas between them. Their case does not count.
func (s *Store) Tag(ctx context.Context, id, text string) error {
	tags := cleanTags(chat.Head(text, maxTagText))
	if len(tags) > maxTags || len(text) > maxTagText {
		return chat.Errorf(chat.CodeTooLarge,
			"A conversation may have %d tags of %d characters. Give fewer.", maxTags, tagLength)
	}
	return s.exec(ctx, `UPDATE conversations SET tags = $2 WHERE id = $1`, id, joinTags(tags))
}

// Tags returns every tag that a listed conversation has, in order.
func (s *Store) Tags(ctx context.Context, archived bool) ([]string, error) {
	joined, err := query(ctx, s.reader, scanText,
		`SELECT DISTINCT tags FROM conversations WHERE tags <> '' AND archived = $1 AND `+listed, archived)
	return cleanTags(strings.Join(joined, "")), err
}

func cleanTags(text string) []string {
	tags := []string{}
	for tag := range strings.SplitSeq(storable(text), ",") {
		tag = chat.Line(strings.ToLower(tag), tagLength)
		if tag != "" {
			tags = append(tags, tag)
		}
	}
	slices.Sort(tags)
	return slices.Compact(tags)
}

// joinTags puts a comma on both sides of each tag, so that one can be found without splitting them.
func joinTags(tags []string) string {
	if len(tags) == 0 {
		return ""
	}
	return "," + strings.Join(tags, ",") + ","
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
