package web

import (
	"net/http"
	"strings"

	"precis/internal/store"
	"precis/views"
)

// historyPage is how many conversations, or hits of a search, are on a page.
const historyPage = 50

func (s *Server) showHistory(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	query := r.URL.Query()
	page := views.History{
		Shell:    s.shell(ctx, "History"),
		Page:     max(queryCount(r, "page"), 1),
		Query:    strings.TrimSpace(query.Get("q")),
		Archived: query.Get("archived") != "",
		Tag:      query.Get("tag"),
	}
	var err error
	page.Tags, err = s.Store.Tags(ctx, page.Archived)
	if err != nil {
		return err
	}
	const asked = historyPage + 1 // one more shows whether there is a next page
	if page.Query != "" {
		page.Hits, err = s.Store.Search(ctx, page.Query, offsetOf(page.Page), asked)
		page.Hits, page.More = firstPage(page.Hits)
	} else {
		filter := store.Filter{Archived: page.Archived, Tag: page.Tag}
		page.Conversations, err = s.Store.List(ctx, filter, offsetOf(page.Page), asked)
		page.Conversations, page.More = firstPage(page.Conversations)
	}
	if err != nil {
		return err
	}
	render(w, r, http.StatusOK, views.HistoryPage(page))
	return nil
}

func firstPage[T any](found []T) (page []T, more bool) {
	return found[:min(len(found), historyPage)], len(found) > historyPage
}
