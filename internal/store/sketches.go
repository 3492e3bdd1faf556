package store

import (
	"context"
	"database/sql"
)

// Member is a conversation that the others of its project may quote.
type Member struct {
	ID       string
	Excluded []int // its messages that they may not
	Imported bool
	File     string // its name, if it is one of the project's files

	Version  int    // rises with each append
	Sketched int    // the version that its sketch was made of, or 0
	Embedder string // whose vectors that sketch has, or ""
}

// IsSketched reports whether the member's sketch is up to date.
func (m *Member) IsSketched() bool { return m.Sketched == m.Version }

// IsAsImported reports whether nothing has been appended to a member since its first entries.
func (m *Member) IsAsImported() bool {
	const afterFirstAppend = 2
	return m.Version == afterFirstAppend
}

func (s *Store) members(ctx context.Context, condition string, args ...any) ([]Member, error) {
	scan := func(rows *sql.Rows) (m Member, err error) {
		var excluded string
		err = rows.Scan(&m.ID, &excluded, &m.Imported, &m.File, &m.Version, &m.Sketched, &m.Embedder)
		m.Excluded = splitNumbers(excluded)
		return m, err
	}
	return query(ctx, s.reader, scan, `SELECT id, excluded_messages, origin IS NOT NULL,
		CASE WHEN `+isFile+` THEN title ELSE '' END, version, sketched, sketch_embedder
		FROM conversations WHERE `+gives+` AND `+condition+` ORDER BY updated DESC, id`, args...)
}

// Members returns those of a project, the most recently changed first.
func (s *Store) Members(ctx context.Context, project string) ([]Member, error) {
	return s.members(ctx, `project = $1`, project)
}

// Member returns one, or the zero value if that conversation is none.
func (s *Store) Member(ctx context.Context, id string) (Member, error) {
	found, err := s.members(ctx, `id = $1 AND project <> ''`, id)
	if len(found) == 0 {
		return Member{}, err
	}
	return found[0], nil
}

// Unsketched returns the members of any project whose sketch is missing or out of date.
func (s *Store) Unsketched(ctx context.Context) ([]Member, error) {
	return s.members(ctx, `project <> '' AND sketched <> version`)
}

// Sketch returns the sketch of that version of a member, or nil.
func (s *Store) Sketch(ctx context.Context, m Member) ([]byte, error) {
	scan := func(rows *sql.Rows) (sketch []byte, err error) {
		err = rows.Scan(&sketch)
		return sketch, err
	}
	return first(ctx, s.reader, scan, `SELECT sketch FROM conversations JOIN sketches ON conversation = id
		WHERE id = $1 AND sketched = $2`, m.ID, m.Version)
}

// SetSketch stores the sketch of a member, which has the vectors of its Embedder. It does nothing if the member has
// changed or gone since it was listed.
func (s *Store) SetSketch(ctx context.Context, m Member, sketch []byte) error {
	return s.writeBatch(ctx, func(ctx context.Context, tx *sql.Tx) error {
		current, err := changes(ctx, tx, `UPDATE conversations SET sketched = version, sketch_embedder = $3
			WHERE id = $1 AND version = $2 AND `+whole, m.ID, m.Version, m.Embedder)
		if err != nil || !current {
			return err
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO sketches VALUES ($1, $2)
			ON CONFLICT (conversation) DO UPDATE SET sketch = excluded.sketch`, m.ID, sketch)
		return err
	})
}
