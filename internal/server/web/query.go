package web

import (
	"bytes"
	"context"
	"strings"

	"precis/internal/agent"
	"precis/internal/files/transfer"
	"precis/internal/live/frame"
	"precis/internal/store"
	"precis/internal/text/words"
	"precis/internal/turn"
	"precis/internal/turn/settings"
)

// query answers a request with the data of its result frame.
type query func(*socket, context.Context, *frame.Request) (any, error)

// queries are the requests that get a result.
var queries = map[frame.Action]query{
	frame.List:         (*socket).list,
	frame.Search:       (*socket).search,
	frame.Tags:         (*socket).tags,
	frame.Presets:      (*socket).presets,
	frame.SavePreset:   (*socket).presets,
	frame.RemovePreset: (*socket).presets,
	frame.Models:       (*socket).models,
	frame.Import:       (*socket).importData,
	frame.Loss:         (*socket).lossOf,
	frame.Recall:       (*socket).recall,
	frame.Rules:        (*socket).rules,
	frame.Export:       (*socket).exportText,

	frame.Projects:      (*socket).projects,
	frame.SaveProject:   (*socket).projects,
	frame.RemoveProject: (*socket).projects,
}

// offsetOf returns how many results come before a page. The first is page 1.
func offsetOf(page int) int { return (max(page, 1) - 1) * historyPageSize }

func (s *socket) list(ctx context.Context, r *frame.Request) (any, error) {
	filter := store.Filter{Archived: r.Archived, Tag: r.Tag}
	if r.Project != "" {
		project, err := s.Store.ProjectNamed(ctx, r.Project)
		if err != nil {
			return nil, err
		}
		filter.Project = project.ID
	}
	found, err := s.Store.List(ctx, filter, offsetOf(int(r.Page)), historyPageSize)
	return orEmpty(found), err
}

func (s *socket) search(ctx context.Context, r *frame.Request) (any, error) {
	hits, err := s.Store.Search(ctx, r.Text, offsetOf(int(r.Page)), historyPageSize)
	for i := range hits {
		hits[i].Text = strings.Join(words.Passage(hits[i].Text, r.Text), "")
	}
	return orEmpty(hits), err
}

func (s *socket) tags(ctx context.Context, r *frame.Request) (any, error) {
	return s.Store.Tags(ctx, r.Archived)
}

// presets makes the change that r asks for, if any, and returns them all.
func (s *socket) presets(ctx context.Context, r *frame.Request) (any, error) {
	presets := settings.Presets{Store: s.Store}
	var err error
	switch r.Type {
	case frame.SavePreset:
		err = presets.Save(ctx, r.Text, r.Setup)
	case frame.RemovePreset:
		err = presets.Remove(ctx, r.Text)
	}
	if err != nil {
		return nil, err
	}
	return presets.All(ctx)
}

func (s *socket) models(ctx context.Context, _ *frame.Request) (any, error) {
	ids := []string{}
	for _, offer := range s.Engines.Offers(ctx) {
		ids = append(ids, offer.ID)
	}
	if _, err := s.Engines.Main().Names(); len(ids) == 0 {
		return ids, err
	}
	return ids, nil
}

func (s *socket) importData(ctx context.Context, r *frame.Request) (any, error) {
	report := transfer.NewReport()
	report.Project = r.Project
	return report, s.importFrom(ctx, report, "the file", bytes.NewReader(r.Data))
}

func (s *socket) lossOf(ctx context.Context, r *frame.Request) (any, error) {
	if s.c == nil {
		return nil, s.notOpen()
	}
	return s.loss(ctx, s.c, r.Seq)
}

// recall returns what the text would recall, if it were sent to the socket's place.
func (s *socket) recall(ctx context.Context, r *frame.Request) (any, error) {
	if s.c == nil {
		return nil, s.notOpen()
	}
	return s.Agent.Foresee(ctx, s.c, s.place, r.Text)
}

func (s *socket) rules(_ context.Context, r *frame.Request) (any, error) {
	if s.c == nil {
		return nil, s.notOpen()
	}
	path, err := s.Agent.PathAt(s.c, agent.Place{Branch: r.Branch})
	return turn.RulesOf(path), err
}

func (s *socket) exportText(ctx context.Context, r *frame.Request) (any, error) {
	if s.c == nil {
		return nil, s.notOpen()
	}
	whole, format, err := s.export(ctx, s.c.ID, r.Format)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	err = whole.Write(&text, format)
	return text.String(), err
}
