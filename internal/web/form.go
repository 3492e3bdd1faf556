package web

import (
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"precis/internal/frame"
	"precis/internal/live"
	"precis/views"
)

// submit takes a form from the history's menus, or from a browser without JavaScript.
func (s *Server) submit(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, frame.MaxSize)
	if err := r.ParseForm(); err != nil {
		return frame.ErrTooLarge
	}
	if frame.Action(r.PostForm.Get("type")) != frame.Delete {
		return s.within(s.submitWithin)(w, r)
	}
	// It is not opened, so that a damaged one can go too.
	if err := s.Agent.Delete(r.Context(), r.PathValue("id")); err != nil {
		return err
	}
	http.Redirect(w, r, "/history", http.StatusSeeOther)
	return nil
}

// submitWithin does what a form asks of an open conversation. A refused message comes back in the composer.
func (s *Server) submitWithin(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	request := requestOf(r.PostForm)
	if err := s.act(r.Context(), c, request); err != nil {
		known := s.explain(err)
		about, _ := s.Store.Conversation(r.Context(), c.ID) // only for its title
		page := s.chatPage(r, c, about)
		page.Trouble = known.Text
		page.Draft = request.Text
		page.Refresh = false
		render(w, r, Status(known), views.ChatPage(page))
		return nil
	}
	next := "/c/" + c.ID + "#typing"
	if r.PostForm.Has("listed") {
		next = "/history"
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}

func requestOf(form url.Values) *frame.Request {
	seq, _ := strconv.Atoi(form.Get("seq")) // no entry is numbered 0
	return &frame.Request{
		Type:  frame.Action(form.Get("type")),
		ID:    form.Get("id"),
		Allow: form.Get("allow") == "true",
		Seq:   seq,
		Text:  strings.ReplaceAll(form.Get("text"), "\r\n", "\n"),
	}
}
