package store

import (
	"context"
	"database/sql"
	"slices"
	"strings"
	"unicode/utf8"

	"precis/internal/chat"
)

// The limits of a conversation's tags.
const (
	maxTags    = 32
	tagLength  = 40       // characters
	maxTagText = 16 << 10 // bytes in which they are given
)

// Tag replaces a conversation's tags by those in text, with commas between them. Their case does not count.
func (s *Store) Tag(ctx context.Context, id, text string) error {
	tags, err := parseTags(text)
	if err != nil {
		return err
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return setTags(ctx, tx, id, tags) })
}

func setTags(ctx context.Context, tx *sql.Tx, id string, tags []string) error {
	if _, err := tx.ExecContext(ctx, `UPDATE conversations SET tags = $2 WHERE id = $1`, id, joinTags(tags)); err != nil {
		return err
	}
	return relabel(ctx, tx, id)
}

// AddTags gives conversations the tags in text, beside their own. If one has no room for them, none changes.
func (s *Store) AddTags(ctx context.Context, ids []string, text string) error {
	return s.retag(ctx, ids, text, func(own, given []string) []string {
		return cleanTags(joinTags(own) + joinTags(given))
	})
}

// RemoveTags takes the tags in text from the conversations that have them.
func (s *Store) RemoveTags(ctx context.Context, ids []string, text string) error {
	return s.retag(ctx, ids, text, func(own, given []string) []string {
		return slices.DeleteFunc(own, func(tag string) bool { return slices.Contains(given, tag) })
	})
}

// tagRule returns the tags that a conversation is to have.
type tagRule func(own, given []string) []string

func (s *Store) retag(ctx context.Context, ids []string, text string, rule tagRule) error {
	given, err := parseTags(text)
	if err != nil {
		return err
	}
	if len(given) == 0 {
		return chat.Errorf(chat.CodeBadRequest, "There is no tag in the field. Type one, or several with commas.")
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		for _, id := range ids {
			if err := retagOne(ctx, tx, storable(id), given, rule); err != nil {
				return err
			}
		}
		return nil
	})
}

func retagOne(ctx context.Context, tx *sql.Tx, id string, given []string, rule tagRule) error {
	c, err := first(ctx, tx, scanConversation, `SELECT `+conversationColumns+` FROM conversations WHERE id = $1`, id)
	if err != nil {
		return err
	}
	tags := rule(c.Tags, given)
	if len(tags) > maxTags {
		return chat.Errorf(chat.CodeTooLarge, "“%s” would have %d tags, and may have %d. Remove some of its own first.",
			chat.Line(c.Title, titleLength), len(tags), maxTags)
	}
	return setTags(ctx, tx, id, tags)
}

// Tags returns every tag that a listed conversation has, in order.
func (s *Store) Tags(ctx context.Context, archived bool) ([]string, error) {
	joined, err := query(ctx, s.reader, scanText,
		`SELECT DISTINCT tags FROM conversations WHERE tags <> '' AND archived = $1 AND `+listed, archived)
	return cleanTags(strings.Join(joined, "")), err
}

func parseTags(text string) ([]string, error) {
	tags := cleanTags(chat.Head(text, maxTagText))
	for tag := range strings.SplitSeq(chat.Head(text, maxTagText), ",") {
		if utf8.RuneCountInString(chat.OneLine(tag)) > tagLength {
			return nil, chat.Errorf(chat.CodeTooLarge, "A tag may have %d characters, and “%s” has more. "+
				"Shorten it, or put commas between several.", tagLength, chat.Line(tag, tagLength))
		}
	}
	if len(tags) > maxTags || len(text) > maxTagText {
		return nil, chat.Errorf(chat.CodeTooLarge,
			"A conversation may have %d tags of %d characters. Give fewer.", maxTags, tagLength)
	}
	return tags, nil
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
