package store

import (
	"context"
	"database/sql"
)

// CopyTo copies the settings, and every conversation but the temporary, into another store, and returns how many.
// What is there already is passed over, so a copy that was cut off can be run again.
func (s *Store) CopyTo(ctx context.Context, other *Store) (copied int, err error) {
	if err := s.copySettings(ctx, other); err != nil {
		return 0, err
	}
	sources, err := query(ctx, s.reader, scanSource, `SELECT id, coalesce(origin, '') FROM conversations
		WHERE `+whole+` AND NOT temporary AND EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id)
		ORDER BY updated`)
	if err != nil {
		return 0, err
	}
	for _, source := range sources {
		fresh, err := s.copyOne(ctx, other, source)
		if err != nil {
			return copied, err
		}
		if fresh {
			copied++
		}
	}
	return copied, nil
}

func (s *Store) copySettings(ctx context.Context, other *Store) error {
	settings, err := s.Settings(ctx, "")
	if err != nil {
		return err
	}
	delete(settings, secretName) // servers may be running on the other's
	for name, value := range settings {
		if err := other.Set(ctx, name, value); err != nil {
			return err
		}
	}
	return nil
}

// source is a conversation that is to be copied.
type source struct{ id, origin string }

func scanSource(rows *sql.Rows) (s source, err error) {
	err = rows.Scan(&s.id, &s.origin)
	return s, err
}

func (s *Store) copyOne(ctx context.Context, other *Store, from source) (fresh bool, err error) {
	c, err := s.Conversation(ctx, from.id)
	if err != nil {
		return false, err
	}
	log, err := s.Log(ctx, from.id, 0)
	if err != nil {
		return false, err
	}
	_, fresh, err = other.Import(ctx, c, from.origin, log)
	return fresh, err
}
