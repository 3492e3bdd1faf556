package web

import (
	"context"
	"net/http"
	"slices"
	"time"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/store"
	"precis/views"
)

const (
	recentCount    = 40  // conversations in the sidebar
	threadPageSize = 400 // entries on a page of a thread
	// Past longThread entries, a page has only shortPageSize and leaves the count to its socket, so that it opens at once.
	longThread     = 4000
	shortPageSize  = 80
	gaugeWait      = 3 * time.Second // how long a page waits for the engine's count
	maxMarkedQuery = 1 << 10         // bytes of a search whose words are marked; no search that long finds anything
)

// shell returns the title and sidebar that every page has.
func (s *Server) shell(ctx context.Context, title string) views.Shell {
	recent, err := s.Store.List(ctx, store.Filter{Shelf: store.Main}, 0, recentCount)
	if err != nil && ctx.Err() == nil {
		_ = s.explain(err) // the page is still of use without its sidebar
	}
	projects, _ := s.Store.ProjectNames(ctx) // it fails only with the list
	return views.Shell{Title: title, Recent: recent, Projects: projects, LoggedIn: loggedIn(ctx)}
}

// thread returns the branch of c's log that ends at the entry numbered leaf, ready to be rendered.
func (s *Server) thread(c *live.Conversation, log []chat.Entry, leaf int) *views.Thread {
	defaults, _ := s.Defaults.Policy()
	thread := views.NewThread(c.ID, log, leaf, defaults)
	titles := map[string]string{}
	thread.TitleOf = func(id string) string {
		if _, known := titles[id]; !known {
			titles[id] = s.Store.Title(context.Background(), id)
		}
		return titles[id]
	}
	return thread
}

func (s *Server) newChat(w http.ResponseWriter, r *http.Request) error {
	if r.URL.Query().Has("project") { // it may have been deleted
		if _, err := s.Store.Project(r.Context(), newChatsProject(r)); err != nil {
			return err
		}
	}
	render(w, r, http.StatusOK, views.ChatPage(s.chatPage(r, live.Blank(), chat.Conversation{})))
	return nil
}

func (s *Server) showChat(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	about, err := s.Store.Conversation(r.Context(), c.ID)
	if err != nil {
		return err
	}
	render(w, r, http.StatusOK, views.ChatPage(s.chatPage(r, c, about)))
	return nil
}

func (s *Server) chatPage(r *http.Request, c *live.Conversation, about chat.Conversation) views.Chat {
	ctx := r.Context()
	now := c.Snapshot()
	path := now.Path()
	at := min(queryCount(r, "at"), len(now.Log))
	thread := s.thread(c, now.Log, leafOf(now.Log, path, at))
	page := views.Chat{
		Shell:   s.shell(ctx, views.Title(about)),
		About:   about,
		Thread:  thread,
		Shown:   around(thread.Transcript, at),
		Seq:     len(now.Log),
		At:      at,
		Tools:   s.Agent.ToolNames(),
		State:   string(now.State),
		Partial: partialOf(now, now.Reasoning, now.Text),
		Startup: s.Startup.State(),
	}
	thread.Landing = views.Landing{Seq: at, Query: chat.Head(r.URL.Query().Get("q"), maxMarkedQuery)}
	if about.Under > 0 {
		page.SubAgents, _ = s.Store.List(ctx, store.Filter{Under: c.ID}, 0, views.MaxSubAgents) // History lists them too
	}
	page.Current = c.ID
	page.Place = r.URL.Query()
	page.ShowsView = page.Place.Get("view") == "model"
	s.fillSettings(c, &page)
	page.Trouble = s.currentHealth(ctx, page.Setup).engineError
	replying := now.State != live.Idle && now.Approval == nil
	starting := page.Startup.Starting && !page.Startup.Waiting()
	page.Refresh = replying || starting
	if now.Approval != nil {
		page.Approval = views.Approval(c.ID, now.Approval.ID, now.Approval.Call, now.Approval.Rewrite)
	}
	if page.Trouble == "" && len(path) <= longThread {
		s.askEngine(ctx, c, &page)
	}
	s.fillModels(ctx, c, &page)
	s.fillProject(r, &page)
	if page.ShowsView {
		page.View, _ = s.Agent.ViewOf(ctx, c, at) // without it the page says that the engine is away
	}
	return page
}

// fillSettings gives a page the settings that would apply to a message sent from it.
func (s *Server) fillSettings(c *live.Conversation, page *views.Chat) {
	path, _ := s.Agent.PathAt(c, agent.Place{Branch: page.At}) // the log has that entry
	page.Policy = s.Agent.Policy(path)
	page.Defaults = chat.Setup{System: s.Agent.System(), Sampling: s.Defaults.Setup().Sampling}
	page.Setup = chat.SetupOf(path)
}

// leafOf returns the last entry of the branch to show for a link to the entry numbered at. That is the active branch,
// path, if at is 0 or on it, and else the newest branch through at.
func leafOf(log, path []chat.Entry, at int) int {
	if at > 0 && chat.Find(path, at) == nil {
		return chat.Leaf(log, at)
	}
	return len(log)
}

// showPrintout answers with the whole of a branch, however long.
func (s *Server) showPrintout(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	about, err := s.Store.Conversation(r.Context(), c.ID)
	if err != nil {
		return err
	}
	now := c.Snapshot()
	at := min(queryCount(r, "at"), len(now.Log))
	thread := s.thread(c, now.Log, leafOf(now.Log, now.Path(), at))
	render(w, r, http.StatusOK, views.PrintPage(about, thread, loggedIn(r.Context())))
	return nil
}

// askEngine fills in the gauge and the model. It leaves them empty if the engine takes longer than gaugeWait.
func (s *Server) askEngine(ctx context.Context, c *live.Conversation, page *views.Chat) {
	ctx, cancel := context.WithTimeout(ctx, gaugeWait)
	defer cancel()
	gauge, err := s.Agent.GaugeAt(ctx, c, agent.Place{Branch: page.At})
	if err != nil {
		return
	}
	page.Gauge = gauge.Gauge
	page.Model = gauge.Basis.Rules.Model
}

// around returns a page's worth of path around the entry numbered at, or its end if at is 0.
func around(path []chat.Entry, at int) []chat.Entry {
	size := threadPageSize
	if len(path) > longThread {
		size = shortPageSize
	}
	end := len(path)
	middle := slices.IndexFunc(path, func(e chat.Entry) bool { return e.Seq >= at })
	if at > 0 && middle >= 0 {
		end = min(end, middle+size/2)
	}
	return path[max(end-size, 0):end]
}
