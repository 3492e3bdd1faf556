package store

import (
	"context"
	"database/sql"
	"strconv"
	"strings"
)

// Embedder is a model that vectors were made with.
type Embedder struct {
	Name  string
	Probe []byte // its vector of a fixed text
}

// Vector is that of a passage.
type Vector struct {
	Passage int64
	Bytes   []byte
}

// Embedders returns all that have been added, by name.
func (s *Store) Embedders(ctx context.Context) ([]Embedder, error) {
	scan := func(rows *sql.Rows) (e Embedder, err error) {
		err = rows.Scan(&e.Name, &e.Probe)
		return e, err
	}
	return query(ctx, s.reader, scan, `SELECT name, probe FROM embedders ORDER BY name`)
}

// AddEmbedder adds one, unless its name is there.
func (s *Store) AddEmbedder(ctx context.Context, e Embedder) error {
	return s.exec(ctx, `INSERT INTO embedders (name, probe) VALUES ($1, $2) ON CONFLICT DO NOTHING`, e.Name, e.Probe)
}

// Vectors returns what an embedder made of the given passages of a conversation, or of all if none is given.
func (s *Store) Vectors(ctx context.Context, id, embedder string, passages ...int64) ([]Vector, error) {
	statement := `SELECT passage, vector FROM vectors WHERE conversation = $1 AND embedder = $2`
	if len(passages) > 0 {
		numbers := make([]string, len(passages))
		for i, passage := range passages {
			numbers[i] = strconv.FormatInt(passage, 10)
		}
		statement += ` AND passage IN (` + strings.Join(numbers, ", ") + `)`
	}
	scan := func(rows *sql.Rows) (v Vector, err error) {
		err = rows.Scan(&v.Passage, &v.Bytes)
		return v, err
	}
	return query(ctx, s.reader, scan, statement, id, embedder)
}

// AddVectors stores vectors, unless their conversation has been deleted or was never stored.
func (s *Store) AddVectors(ctx context.Context, id, embedder string, vectors []Vector) error {
	return s.writeBatch(ctx, func(ctx context.Context, tx *sql.Tx) error {
		there, err := first(ctx, tx, scanText, `SELECT id FROM conversations WHERE id = $1 AND `+whole, id)
		if there == "" {
			return err
		}
		for _, v := range vectors {
			_, err := tx.ExecContext(ctx, `INSERT INTO vectors (conversation, embedder, passage, vector)
				VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING`, id, embedder, v.Passage, v.Bytes)
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// purgeVectors deletes at most so many vectors of a conversation that is marked as deleting, and returns how many.
func purgeVectors(ctx context.Context, tx *sql.Tx, id string, most int) (int, error) {
	result, err := tx.ExecContext(ctx, `DELETE FROM vectors WHERE conversation = $1 AND (embedder, passage) IN (
		SELECT embedder, passage FROM vectors
		WHERE conversation = (SELECT id FROM conversations WHERE id = $1 AND messages = `+deleting+`) LIMIT $2)`, id, most)
	if err != nil {
		return 0, err
	}
	deleted, err := result.RowsAffected()
	return int(deleted), err
}
