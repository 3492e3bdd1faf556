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
	"precis/internal/ledger"
	"precis/internal/live"
	"precis/views"
)

const (
	recentCount = 40          // conversations in the sidebar
	historyPage = 50          // conversations on a page of the history
	threadPage  = 400         // entries on a page of a thread
	gaugeWait   = time.Second // how long a page waits for the engine's count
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
	recent, err := s.Hub.Store.List(ctx, 0, recentCount)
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
		if page.View, err = s.Agent.Room.View(r.Context(), s.Agent.Job(c)); err != nil {
			return err
		}
	}
	render(w, r, http.StatusOK, views.ChatPage(page))
	return nil
}

func (s *Server) chatPage(r *http.Request, c *live.Conversation, about chat.Conversation) views.Chat {
	now, job := c.Snapshot(), s.Agent.Job(c)
	page := views.Chat{
		Shell: s.shell(r.Context(), views.Title(about)), Thread: views.NewThread(c.ID, now.Path), Shown: around(now.Path, number(r, "at")),
		Seq: len(now.Log), Policy: job.Policy.For(now.Path), Tools: s.Agent.Tools.Names(), State: string(now.State),
		Partial: views.Partial(now.Reasoning, now.Text), Trouble: s.beat(r.Context()).trouble,
	}
	page.Current, page.Refresh = c.ID, now.State != live.Idle && now.Approval == nil
	if now.Approval != nil {
		page.Approval = views.Approval(c.ID, now.Approval.ID, now.Approval.Call)
	}
	if page.Trouble == "" {
		ctx, cancel := context.WithTimeout(r.Context(), gaugeWait)
		defer cancel()
		if gauge, err := s.gauge(ctx, c); err == nil {
			model := gauge.Basis.Rules.Model
			page.Gauge, page.Model, page.Speed = gauge.Gauge, model.Name, model.Speed
		}
	}
	return page
}

// gauge returns the running turn's last gauge, or else counts.
func (s *Server) gauge(ctx context.Context, c *live.Conversation) (*live.Gauge, error) {
	if now := c.Snapshot(); now.State != live.Idle && now.Gauge != nil {
		return now.Gauge, nil
	}
	return s.Agent.Room.Gauge(ctx, s.Agent.Job(c))
}

// around returns a page's worth of path around the entry numbered at, or its end if at is 0.
func around(path []chat.Entry, at int) []chat.Entry {
	end := len(path)
	if i := slices.IndexFunc(path, func(e chat.Entry) bool { return e.Seq >= at }); at > 0 && i >= 0 {
		end = min(end, i+threadPage/2)
	}
	return path[max(end-threadPage, 0):end]
}

// submit takes a form from a browser without JavaScript. A refused message comes back in the composer.
func (s *Server) submit(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	r.Body = http.MaxBytesReader(w, r.Body, MaxFrame)
	if err := r.ParseForm(); err != nil {
		return errTooLarge
	}
	f := frame{Type: r.PostForm.Get("type"), ID: r.PostForm.Get("id"), Allow: r.PostForm.Get("allow") == "true"}
	f.Seq, _ = strconv.Atoi(r.PostForm.Get("seq")) // no entry is numbered 0
	f.Text = strings.ReplaceAll(r.PostForm.Get("text"), "\r\n", "\n")
	if err := s.act(r.Context(), c, &f); err != nil {
		about, _ := s.Hub.Store.Conversation(r.Context(), c.ID) // only for its title
		page, known := s.chatPage(r, c, about), s.explain(err)
		page.Trouble, page.Draft, page.Refresh = known.Text, f.Text, false
		render(w, r, Status(known), views.ChatPage(page))
		return nil
	}
	http.Redirect(w, r, "/c/"+c.ID+"#typing", http.StatusSeeOther)
	return nil
}

// showText answers with the whole of one message, as plain text.
func showText(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	seq, _ := strconv.Atoi(r.PathValue("seq")) // no entry is numbered 0
	e := chat.Find(c.Log(), seq)
	if e == nil || e.Message == nil {
		return chat.Errorf(chat.CodeNotFound, "This conversation has no such message.")
	}
	text := e.Message.Text
	for _, call := range e.Message.Calls {
		text += "\n\n" + call.Name + " " + call.Arguments
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text) // the client went away
	return nil
}

// showLoss answers with the loss report of a compaction: which facts of the messages that it took are in view now.
func (s *Server) showLoss(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	seq, _ := strconv.Atoi(r.PathValue("seq")) // no entry is numbered 0
	view, err := s.Agent.Room.View(r.Context(), s.Agent.Job(c))
	if err != nil {
		return err
	}
	e := chat.Find(view.Path, seq)
	if e == nil || e.Compaction == nil {
		return chat.Errorf(chat.CodeNotFound, "This branch has no such compaction.")
	}
	loss := ledger.LossOf(ledger.Taken(view.Path, e), view.Text())
	if strings.HasPrefix(r.URL.Path, "/api/") {
		writeJSON(w, http.StatusOK, loss)
	} else {
		render(w, r, http.StatusOK, views.LossPage(s.shell(r.Context(), "Loss report"), views.NewThread(c.ID, view.Path), loss))
	}
	return nil
}

func (s *Server) showHistory(w http.ResponseWriter, r *http.Request) error {
	page := views.History{Shell: s.shell(r.Context(), "History"), Page: max(number(r, "page"), 1)}
	found, err := s.Hub.Store.List(r.Context(), (page.Page-1)*historyPage, historyPage+1)
	if err != nil {
		return err
	}
	page.Conversations, page.More = found[:min(len(found), historyPage)], len(found) > historyPage
	render(w, r, http.StatusOK, views.HistoryPage(page))
	return nil
}
