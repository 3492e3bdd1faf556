package store

import (
	"context"
	"time"

	"precis/internal/chat"
)

// Conditions on a row of conversations.
const (
	// minor is a one-shot request or a sub-agent's work. It stops being minor once the user organises it.
	minor   = `(tier <> '' AND NOT (starred OR archived OR named OR tags <> ''))`
	oneShot = `(tier = '` + string(chat.OneShot) + `' AND ` + minor + `)`
	// underRun is listed under a run of its session.
	underRun = `(` + minor + ` AND session <> '' AND EXISTS (SELECT 1 FROM conversations AS run
		WHERE run.session = conversations.session AND run.tier = '' AND run.messages > 0))`
)

// Shelf is a section of the history page.
type Shelf int

// The shelves. What is listed under a run is on neither of the last two.
const (
	Everything Shelf = iota
	Main             // chats and runs
	OneShots
)

func (s Shelf) condition() string {
	switch s {
	case Main:
		return `NOT ` + oneShot + ` AND NOT ` + underRun
	case OneShots:
		return oneShot + ` AND NOT ` + underRun
	}
	return `TRUE`
}

// SetListing gives a new conversation of the proxy's its title, tier, session and project.
func (s *Store) SetListing(ctx context.Context, c chat.Conversation) error {
	return s.exec(ctx, `UPDATE conversations SET title = $2, tier = $3, session = $4, project = $5 WHERE id = $1`,
		c.ID, storable(chat.Line(c.Title, titleLength)), string(c.Tier), c.Session, c.ProjectID)
}

// Expired lists the temporary conversations, and the one-shot requests, that last changed before the given times.
// Nothing that was imported is among them.
func (s *Store) Expired(ctx context.Context, temporary, oneShots time.Time) ([]string, error) {
	return query(ctx, s.reader, scanText, `SELECT id FROM conversations
		WHERE (temporary AND updated < $1 OR `+oneShot+` AND updated < $2 AND origin IS NULL) AND `+whole,
		temporary.UnixMilli(), oneShots.UnixMilli())
}
