package web

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/internal/wire"
	"precis/views"
)

// submit takes a form from a conversation's menu, or from a browser without JavaScript.
func (s *Server) submit(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, frame.MaxSize)
	if err := r.ParseForm(); err != nil {
		return frame.ErrTooLarge
	}
	if frame.Action(r.PostForm.Get("type")) != frame.Delete {
		return s.submitToChat(w, r)
	}
	return s.submitDeletion(w, r, views.List{}, []string{r.PathValue("id")})
}

// submitToChat opens the conversation of a form. A new one is in the project that its page was for.
func (s *Server) submitToChat(w http.ResponseWriter, r *http.Request) error {
	c, err := s.openIn(r.Context(), r.PathValue("id"), cmp.Or(r.PostForm.Get("project"), chat.GeneralName))
	if err != nil {
		return err
	}
	defer c.Release()
	return s.submitToConversation(w, r, c)
}

// submitToConversation carries out a form's request on an open conversation.
func (s *Server) submitToConversation(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	request := requestOf(r.PostForm)
	if err := s.perform(r.Context(), c, request); err != nil {
		s.refuseForm(w, r, c, request, s.explain(err))
		return nil
	}
	next := "/c/" + c.ID + "#typing"
	if r.PostForm.Has("listed") {
		next = "/history"
	} else if r.URL.RawQuery != "" {
		next = "/c/" + c.ID + "?" + r.URL.Query().Encode() // the menu's forms say where the reader was
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
	return nil
}

// refuseForm shows the page again, with the reason, and with the refused text where it was typed.
func (s *Server) refuseForm(
	w http.ResponseWriter, r *http.Request, c *live.Conversation, request *frame.Request, why *chat.Error,
) {
	about, _ := s.Store.Conversation(r.Context(), c.ID) // the page does without its title and menu
	page := s.chatPage(r, c, about)
	page.Refresh = false
	if request.Type == frame.Rename || request.Type == frame.Tag {
		page.Refusal = views.Refusal{IDs: []string{c.ID}, Action: string(request.Type), Text: request.Text, Why: why.Text}
	} else {
		page.Refused = why.Text
	}
	if isMessage(request) {
		page.Draft = request.Text
	}
	if request.Type == frame.Rule {
		page.RuleDraft = request.Text
	}
	render(w, r, Status(why), views.ChatPage(page))
}

func requestOf(form url.Values) *frame.Request {
	seq, _ := strconv.Atoi(form.Get("seq")) // no entry is numbered 0
	branch, _ := strconv.Atoi(form.Get("branch"))
	var source *chat.Source
	if form.Has("source") {
		source = &chat.Source{Conversation: form.Get("source")}
		source.Seq, _ = strconv.Atoi(form.Get("source_seq"))
	}
	var setup json.RawMessage
	if form.Has("model") {
		setup = wire.Encode(object{"model": form.Get("model")})
	}
	return &frame.Request{
		Setup:   setup,
		Project: form.Get("project"),
		Source:  source,
		Type:    frame.Action(form.Get("type")),
		ID:      form.Get("id"),
		Allow:   form.Get("allow") == "true",
		Seq:     seq,
		Branch:  cmp.Or(branch, seq), // an entry's own forms are for the branch that has it
		Text:    strings.ReplaceAll(form.Get("text"), "\r\n", "\n"),
	}
}
