package store

import (
	"context"
	"crypto/rand"
	"database/sql"
	"strings"
)

const secretName = "secret"

// Setting returns a value that holds for all conversations, or "" if it was never set.
func (s *Store) Setting(ctx context.Context, name string) (string, error) {
	return first(ctx, s.reader, scanText, `SELECT value FROM settings WHERE name = $1`, name)
}

// Set stores a value that holds for all conversations.
func (s *Store) Set(ctx context.Context, name, value string) error {
	return s.exec(ctx, `INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2`,
		storable(name), value)
}

// Secret returns a random text that only this database knows. The first call makes it.
func (s *Store) Secret(ctx context.Context) (string, error) {
	if secret, err := s.Setting(ctx, secretName); secret != "" || err != nil {
		return secret, err
	}
	err := s.exec(ctx, `INSERT INTO settings VALUES ($1, $2) ON CONFLICT (name) DO NOTHING`, secretName, rand.Text())
	if err != nil {
		return "", err
	}
	return s.Setting(ctx, secretName) // another server may have come first
}

// Unset removes a value.
func (s *Store) Unset(ctx context.Context, name string) error {
	return s.exec(ctx, `DELETE FROM settings WHERE name = $1`, storable(name))
}

// Settings returns the values whose names start with prefix, by the rest of each name.
func (s *Store) Settings(ctx context.Context, prefix string) (map[string]string, error) {
	type setting struct{ name, value string }
	scan := func(rows *sql.Rows) (s setting, err error) {
		err = rows.Scan(&s.name, &s.value)
		return s, err
	}
	all, err := query(ctx, s.reader, scan, `SELECT name, value FROM settings`)
	values := map[string]string{}
	for _, setting := range all {
		if name, found := strings.CutPrefix(setting.name, prefix); found {
			values[name] = setting.value
		}
	}
	return values, err
}
