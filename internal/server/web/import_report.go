package web

import (
	"context"
	"crypto/rand"
	"slices"
	"sync"

	"precis/internal/chat"
	"precis/internal/files/transfer"
	"precis/views"
)

// keptReports is how many of the last imports can be gone back to.
const keptReports = 16

// importReports keeps the reports of the last imports, so that each has an address. Of an imported conversation they
// hold the id and not the title, since it may be deleted later.
type importReports struct {
	mu   sync.Mutex
	last []keptReport
}

type keptReport struct {
	id string
	views.Imports
}

func (all *importReports) keep(report views.Imports) (id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	id = rand.Text()
	all.last = append(all.last[max(len(all.last)-keptReports+1, 0):], keptReport{id, report})
	return id
}

// find returns the report with that id, or an empty one.
func (all *importReports) find(id string) views.Imports {
	all.mu.Lock()
	defer all.mu.Unlock()
	if i := slices.IndexFunc(all.last, func(kept keptReport) bool { return kept.id == id }); i >= 0 {
		return all.last[i].Imports
	}
	return views.Imports{}
}

func importsOf(report *transfer.Report) views.Imports {
	shown := views.Imports{Done: true, Count: len(report.Imported), LeftOut: report.LeftOut.String()}
	for _, c := range report.Imported[:min(len(report.Imported), views.MaxImports)] {
		about := chat.Conversation{ID: c.ID}
		shown.Imported = append(shown.Imported, views.Imported{Conversation: about, Remarks: c.Remarks()})
	}
	for _, skipped := range report.Skipped {
		shown.Skipped = append(shown.Skipped, skipped.Reason)
	}
	return shown
}

// withImported returns a report with its conversations as they are now, and without those that have been deleted.
func (s *Server) withImported(ctx context.Context, report views.Imports) (views.Imports, error) {
	var ids []string
	remarks := map[string]string{}
	for _, c := range report.Imported {
		ids = append(ids, c.ID)
		remarks[c.ID] = c.Remarks
	}
	found, err := s.Store.Conversations(ctx, ids)
	report.Imported = nil
	for _, c := range found {
		report.Imported = append(report.Imported, views.Imported{Conversation: c, Remarks: remarks[c.ID]})
	}
	return report, err
}
