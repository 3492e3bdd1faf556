package store

import (
	"context"
	"database/sql"
)

// Setting returns a value that holds for all conversations, or "" if it was never set.
func (s *Store) Setting(ctx context.Context, name string) (string, error) {
	values, err := query(ctx, s.reader, scanText, `SELECT value FROM settings WHERE name = $1`, name)
	if len(values) == 0 {
		return "", err
	}
	return values[0], err
}

// Set stores a value that holds for all conversations.
func (s *Store) Set(ctx context.Context, name, value string) error {
	return s.exec(ctx, `INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`, name, value)
}

func scanText(rows *sql.Rows) (text string, err error) {
	err = rows.Scan(&text)
	return text, err
}
