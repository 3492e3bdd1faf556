package store

import (
	"context"
	"database/sql"
	"encoding/json"
)

// Arriving is a reply as far as it has come. It is saved beside the log, so that a crash does not lose it.
type Arriving struct {
	After     int    `json:"after"`               // how many entries the log had when it was asked for
	Continues int    `json:"continues,omitempty"` // the number of the reply that it goes on from
	Text      string `json:"text"`
	Reasoning string `json:"reasoning"`
}

// SaveArriving replaces a conversation's arriving reply. For one that is being deleted it does nothing.
func (s *Store) SaveArriving(ctx context.Context, id string, reply Arriving) error {
	body, _ := json.Marshal(reply) // plain data
	return s.exec(ctx, `INSERT INTO arriving SELECT id, CAST($2 AS TEXT) FROM conversations WHERE id = $1 AND `+whole+`
		ON CONFLICT (conversation) DO UPDATE SET body = excluded.body`, id, string(body))
}

// Arriving returns a conversation's arriving reply, or nil.
func (s *Store) Arriving(ctx context.Context, id string) (*Arriving, error) {
	scan := func(rows *sql.Rows) (reply *Arriving, err error) {
		body, err := scanText(rows)
		if err == nil {
			err = json.Unmarshal([]byte(body), &reply)
		}
		return reply, err
	}
	return first(ctx, s.reader, scan, `SELECT body FROM arriving WHERE conversation = $1`, id)
}

// DropArriving forgets a conversation's arriving reply.
func (s *Store) DropArriving(ctx context.Context, id string) error {
	return s.exec(ctx, `DELETE FROM arriving WHERE conversation = $1`, id)
}

// WithArriving lists the conversations that have an arriving reply.
func (s *Store) WithArriving(ctx context.Context) ([]string, error) {
	return query(ctx, s.reader, scanText, `SELECT conversation FROM arriving`)
}
