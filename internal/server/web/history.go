package web

import (
	"context"
	"net/http"
	"strings"

	"precis/internal/live/frame"
	"precis/internal/store"
	"precis/views"
)

// historyPageSize is how many conversations, or hits of a search, are on a page.
const historyPageSize = 50

// listOf returns the list and page that r's query selects.
func listOf(r *http.Request) views.List {
	query := r.URL.Query()
	return views.List{
		Page:     max(queryCount(r, "page"), 1),
		Query:    strings.TrimSpace(query.Get("q")),
		Archived: query.Get("archived") != "",
		Tag:      query.Get("tag"),
		Project:  query.Get("project"),
		OneShots: query.Get("one-shots") != "",
		Under:    query.Get("under"),
	}
}

func filterOf(list views.List) store.Filter {
	filter := store.Filter{Archived: list.Archived, Tag: list.Tag, Shelf: store.Main, Under: list.Under}
	filter.Project = list.Project
	if list.OneShots {
		filter.Shelf = store.OneShots
	}
	return filter
}

func (s *Server) showHistory(w http.ResponseWriter, r *http.Request) error {
	page, err := s.history(r.Context(), listOf(r))
	if err != nil {
		return err
	}
	if did := r.URL.Query().Get("did"); did != string(frame.Delete) || page.Unfinished == "" {
		page.Done = views.Outcome(did, queryCount(r, "to"))
	}
	render(w, r, http.StatusOK, views.HistoryPage(page))
	return nil
}

func (s *Server) history(ctx context.Context, list views.List) (page views.History, err error) {
	const asked = historyPageSize + 1 // one more shows whether there is a next page
	page = views.History{Shell: s.shell(ctx, list.Name()), List: list, Unfinished: s.Agent.Unfinished()}
	if name := projectName(page.Projects, list.Project); name != "" && list.Query == "" {
		page.Title += " of " + name
	}
	if list.Query != "" {
		if page.Outdated, err = s.Store.Outdated(ctx); err != nil {
			return page, err
		}
		page.Hits, err = s.Store.Search(ctx, list.Query, offsetOf(list.Page), asked)
		page.Hits, page.More = firstPage(page.Hits)
		return page, err
	}
	if page.Tags, err = s.Store.Tags(ctx, list.Archived); err != nil {
		return page, err
	}
	if page.Total, err = s.Store.Count(ctx, filterOf(list)); err != nil {
		return page, err
	}
	if err = s.addProxyLists(ctx, &page); err != nil {
		return page, err
	}
	lastPage := max((page.Total+historyPageSize-1)/historyPageSize, 1)
	page.Page = min(list.Page, lastPage) // the page that one was on may have been emptied
	page.More = page.Page < lastPage
	page.Conversations, err = s.Store.List(ctx, filterOf(list), offsetOf(page.Page), historyPageSize)
	return page, err
}

// addProxyLists fills in what a page shows of the proxy's sub-agents, side requests and one-shot requests.
func (s *Server) addProxyLists(ctx context.Context, page *views.History) (err error) {
	if page.Under != "" {
		page.Run, err = s.Store.Conversation(ctx, page.Under)
		return err
	}
	oneShots := store.Filter{Shelf: store.OneShots}
	newest, err := s.Store.List(ctx, oneShots, 0, 1)
	if err != nil || len(newest) == 0 {
		return err
	}
	page.NewestOneShot = newest[0]
	page.OneShotCount, err = s.Store.Count(ctx, oneShots)
	return err
}

func firstPage[T any](found []T) (page []T, more bool) {
	return found[:min(len(found), historyPageSize)], len(found) > historyPageSize
}
