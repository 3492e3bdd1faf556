package web

import (
	"compress/gzip"
	"context"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/a-h/templ"

	"precis/internal/chat"
	"precis/internal/frame"
	"precis/internal/live"
	"precis/internal/store"
	"precis/views"
)

const (
	recentCount = 40              // conversations in the sidebar
	historyPage = 50              // conversations on a page of the history
	threadPage  = 400             // entries on a page of a thread
	longThread  = 4000            // entries, past which a page is shorter and leaves the count to its socket, so that it opens at once
	gaugeWait   = 3 * time.Second // how long a page waits for the engine's count
)

func (s *Server) page(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			known := s.explain(err)
			render(w, r, Status(known), views.Problem(s.shell(r.Context(), http.StatusText(Status(known))), known.Text))
		}
	}
}

func render(w http.ResponseWriter, r *http.Request, status int, page templ.Component) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	var out io.Writer = w
	if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
		w.Header().Set("Content-Encoding", "gzip")
		zipper, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
		defer func() { _ = zipper.Close() }()
		out = zipper
	}
	w.WriteHeader(status)
	_ = page.Render(r.Context(), out) // the client went away
}

func (s *Server) shell(ctx context.Context, title string) views.Shell {
	recent, err := s.Hub.Store.List(ctx, store.Filter{}, 0, recentCount)
	if err != nil && ctx.Err() == nil {
		_ = s.explain(err) // the page is still of use without its sidebar
	}
	return views.Shell{Title: title, Recent: recent}
}

func (s *Server) newChat(w http.ResponseWriter, r *http.Request) error {
	render(w, r, http.StatusOK, views.ChatPage(s.chatPage(r, live.Blank(), chat.Conversation{})))
	return nil
}

func (s *Server) showChat(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	about, err := s.Hub.Store.Conversation(r.Context(), c.ID)
	if err != nil {
		return err
	}
	page := s.chatPage(r, c, about)
	if r.URL.Query().Get("view") == "model" {
		if page.View, err = s.Agent.Builder.View(r.Context(), s.Agent.Job(c)); err != nil {
			return err
		}
	}
	render(w, r, http.StatusOK, views.ChatPage(page))
	return nil
}

func (s *Server) chatPage(r *http.Request, c *live.Conversation, about chat.Conversation) views.Chat {
	now, job := c.Snapshot(), s.Agent.Job(c)
	at, leaf := min(number(r, "at"), len(now.Log)), len(now.Log)
	if at > 0 && chat.Find(now.Path, at) == nil {
		leaf = chat.Leaf(now.Log, at) // a link holds for good, also to another branch
	}
	thread := views.NewThread(c.ID, now.Log, leaf, s.Agent.Job(c).Policy)
	page := views.Chat{
		Shell: s.shell(r.Context(), views.Title(about)), About: about, Thread: thread, Shown: around(thread.Path, at), System: s.Agent.System,
		Seq: len(now.Log), Policy: job.Policy.For(now.Path), Tools: s.Agent.Tools.Names(), State: string(now.State),
		Partial: views.Partial(now.Reasoning, now.Text), Trouble: s.beat(r.Context()).trouble,
	}
	page.Current, page.Refresh = c.ID, now.State != live.Idle && now.Approval == nil
	if now.Approval != nil {
		page.Approval = views.Approval(c.ID, now.Approval.ID, now.Approval.Call)
	}
	if page.Trouble == "" && len(now.Path) <= longThread {
		ctx, cancel := context.WithTimeout(r.Context(), gaugeWait)
		defer cancel()
		page.Models, _ = s.Agent.Builder.Engines.For(c.ID).Names(ctx) // without them there is no picker
		if gauge, err := s.gauge(ctx, c); err == nil {
			page.Gauge, page.Model = gauge.Gauge, gauge.Basis.Rules.Model
		}
	}
	return page
}

// gauge returns the running turn's last gauge, or else counts.
func (s *Server) gauge(ctx context.Context, c *live.Conversation) (*live.Gauge, error) {
	if now := c.Snapshot(); now.State != live.Idle && now.Gauge != nil {
		return now.Gauge, nil
	}
	return s.Agent.Builder.Gauge(ctx, s.Agent.Job(c))
}

// around returns a page's worth of path around the entry numbered at, or its end if at is 0.
func around(path []chat.Entry, at int) []chat.Entry {
	end, size := len(path), threadPage
	if len(path) > longThread {
		size /= 5
	}
	if i := slices.IndexFunc(path, func(e chat.Entry) bool { return e.Seq >= at }); at > 0 && i >= 0 {
		end = min(end, i+size/2)
	}
	return path[max(end-size, 0):end]
}

// submit takes a form from a browser without JavaScript. A refused message comes back in the composer.
func (s *Server) submit(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	r.Body = http.MaxBytesReader(w, r.Body, frame.MaxSize)
	if err := r.ParseForm(); err != nil {
		return frame.ErrTooLarge
	}
	f := frame.Request{Type: frame.Action(r.PostForm.Get("type")), ID: r.PostForm.Get("id"), Allow: r.PostForm.Get("allow") == "true"}
	f.Seq, _ = strconv.Atoi(r.PostForm.Get("seq")) // no entry is numbered 0
	f.Text = strings.ReplaceAll(r.PostForm.Get("text"), "\r\n", "\n")
	if err := s.act(r.Context(), c, &f); err != nil {
		about, _ := s.Hub.Store.Conversation(r.Context(), c.ID) // only for its title
		page, known := s.chatPage(r, c, about), s.explain(err)
		page.Trouble, page.Draft, page.Refresh = known.Text, f.Text, false
		render(w, r, Status(known), views.ChatPage(page))
		return nil
	}
	next := "/c/" + c.ID + "#typing"
	if f.Type == "delete" || r.PostForm.Has("listed") {
		next = "/history"
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}
