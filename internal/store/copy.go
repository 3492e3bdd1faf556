package store

import (
	"context"
	"database/sql"
)

// CopyTo copies the settings, the projects, and every conversation but the temporary, into another store, and returns
// how many. What is there already is passed over, so a copy that was cut off can be run again.
func (s *Store) CopyTo(ctx context.Context, other *Store) (copied int, err error) {
	if err := s.copySettings(ctx, other); err != nil {
		return 0, err
	}
	projects, err := s.copyProjects(ctx, other)
	if err != nil {
		return 0, err
	}
	sources, err := query(ctx, s.reader, scanSource, `SELECT id, coalesce(origin, '') FROM conversations
		WHERE `+whole+` AND NOT temporary AND EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id)
		ORDER BY updated`)
	if err != nil {
		return 0, err
	}
	for _, source := range sources {
		fresh, err := s.copyOne(ctx, other, source, projects)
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

// copyProjects returns the id that each project has in the other store, by its id in this one.
func (s *Store) copyProjects(ctx context.Context, other *Store) (map[string]string, error) {
	projects, err := s.Projects(ctx)
	if err != nil {
		return nil, err
	}
	ids := map[string]string{}
	for _, p := range projects {
		if ids[p.ID], err = other.AdoptProject(ctx, p.Project); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// source is a conversation that is to be copied.
type source struct{ id, origin string }

func scanSource(rows *sql.Rows) (s source, err error) {
	err = rows.Scan(&s.id, &s.origin)
	return s, err
}

func (s *Store) copyOne(
	ctx context.Context, other *Store, from source, projects map[string]string,
) (fresh bool, err error) {
	c, err := s.Conversation(ctx, from.id)
	if err != nil {
		return false, err
	}
	log, err := s.Log(ctx, from.id, 0)
	if err != nil {
		return false, err
	}
	c.ProjectID = projects[c.ProjectID]
	id, fresh, err := other.Import(ctx, c, from.origin, log)
	if fresh && !c.Remembers {
		err = other.exec(ctx, `UPDATE conversations SET remembers = FALSE WHERE id = $1`, id)
	}
	return fresh, err
}
