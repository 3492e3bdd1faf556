package transfer

import (
	"context"

	"precis/internal/chat"
	"precis/internal/store"
)

// general is the project of what comes from another program, or from a release that had no projects.
var general = chat.Project{Name: chat.GeneralName}

// loadProject returns what an export has of a conversation's project, or nil if it is in none.
func loadProject(ctx context.Context, s *store.Store, c chat.Conversation) (*chat.Project, error) {
	if c.ProjectID == "" {
		return nil, nil
	}
	p, err := s.Project(ctx, c.ProjectID)
	return &chat.Project{Name: p.Name, Instructions: p.Instructions, Rules: p.Rules}, err
}

// withoutQuotations returns a log without what it has quoted from other conversations. A file that is passed on must
// not give those away, and no delete could reach them there.
func withoutQuotations(log []chat.Entry) []chat.Entry {
	for _, e := range chat.Unquote(log, func(chat.Passage) bool { return true }) {
		log[e.Seq-1] = e
	}
	return log
}

// projectFor returns the id of the project that a conversation goes to, or "". That is made if need be.
func (r *Report) projectFor(ctx context.Context, s *store.Store, c *Conversation) (string, error) {
	switch {
	case r.Project != "":
		p, err := s.MakeProject(ctx, r.Project)
		return p.ID, err
	case c.InProject != nil:
		return s.AdoptProject(ctx, *c.InProject)
	}
	return "", nil
}
