package web

import (
	"context"
	"net/http"
	"net/url"

	"precis/internal/chat"
	"precis/internal/live/frame"
	"precis/views"
)

const (
	// mostAtOnce is how many conversations one form of the history may name.
	mostAtOnce = 5000
	// maxHistoryForm is that form's size in bytes.
	maxHistoryForm = 1 << 20
)

// The actions that only the history has. It shares the others with the socket.
const (
	addTags    frame.Action = "add-tags"
	removeTags frame.Action = "remove-tags"
)

var errTooMany = chat.Errorf(chat.CodeTooLarge,
	"At most %s conversations can be handled at once. Select those of one page, or of one tag.", chat.Number(mostAtOnce))

// submitHistory takes a form about one conversation of a list, or many. Its address names the list, which is shown
// again afterwards.
func (s *Server) submitHistory(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxHistoryForm)
	if err := r.ParseForm(); err != nil {
		return chat.Errorf(chat.CodeTooLarge,
			"That form is damaged, or over %d MB. Go back, and select or type less.", maxHistoryForm>>20)
	}
	err := s.handleChosen(w, r)
	if err == nil {
		return nil
	}
	why := s.explain(err)
	page, err := s.history(r.Context(), listOf(r))
	if err != nil {
		return err
	}
	form := r.PostForm
	page.Refusal = views.Refusal{
		IDs: form["id"], All: form.Has("all"), Action: form.Get("type"), Text: form.Get("text"), Why: why.Text,
	}
	render(w, r, Status(why), views.HistoryPage(page))
	return nil
}

// handleChosen answers a form of the history, unless it returns an error.
func (s *Server) handleChosen(w http.ResponseWriter, r *http.Request) error {
	ctx, form, list := r.Context(), r.PostForm, listOf(r)
	request := requestOf(form)
	if len(form["id"]) > mostAtOnce {
		return errTooMany
	}
	if request.Type == frame.Delete && form.Has("sure") && form.Has("id") && !form.Has("all") {
		return s.submitDeletion(w, r, list, form["id"]) // which also knows those whose delete is not finished
	}
	chosen, err := s.chosen(ctx, list, form)
	if err != nil {
		return err
	}
	var ids []string
	for _, c := range chosen {
		ids = append(ids, c.ID)
	}
	switch {
	case form.Has("export"):
		return s.downloadMany(w, r, chosen, form.Get("export"))
	case request.Type == frame.Delete && form.Has("sure"):
		return s.submitDeletion(w, r, list, ids)
	case request.Type == frame.Delete:
		return s.askToDelete(w, r, list, ids)
	}
	// A page that is closed does not leave the work half done.
	if err := s.file(context.WithoutCancel(ctx), ids, request); err != nil {
		return err
	}
	http.Redirect(w, r, list.URLAfter(string(request.Type), len(ids)), http.StatusSeeOther)
	return nil
}

// chosen returns the conversations that a form selects.
func (s *Server) chosen(ctx context.Context, list views.List, form url.Values) (chosen []chat.Conversation, err error) {
	if form.Has("all") {
		chosen, err = s.Store.List(ctx, filterOf(list), 0, mostAtOnce+1)
	} else {
		chosen, err = s.Store.Conversations(ctx, form["id"]) // without any that has been deleted meanwhile
	}
	switch {
	case err != nil:
		return nil, err
	case len(chosen) > mostAtOnce:
		return nil, errTooMany
	case len(chosen) == 0:
		return nil, chat.Errorf(chat.CodeBadRequest, "No conversation is selected, or it has been deleted. Select one.")
	}
	return chosen, nil
}

func (s *Server) file(ctx context.Context, ids []string, r *frame.Request) error {
	switch r.Type {
	case addTags:
		return s.Store.AddTags(ctx, ids, r.Text)
	case removeTags:
		return s.Store.RemoveTags(ctx, ids, r.Text)
	}
	for _, id := range ids {
		// One that has gone meanwhile does not stop the rest.
		if err := s.fileOne(ctx, id, r); err != nil && chat.Explain(err).Code != chat.CodeNotFound {
			return err
		}
	}
	return nil
}

// fileOne opens a conversation only to rename it, so that a damaged one can be put away too.
func (s *Server) fileOne(ctx context.Context, id string, r *frame.Request) error {
	switch r.Type {
	case frame.Archive, frame.Unarchive:
		return s.Store.Archive(ctx, id, r.Type == frame.Archive)
	case frame.Star, frame.Unstar:
		return s.Store.Star(ctx, id, r.Type == frame.Star)
	case frame.Tag:
		return s.Store.Tag(ctx, id, r.Text)
	case frame.Rename:
		c, err := s.Hub.Open(ctx, id)
		if err != nil {
			return err
		}
		defer c.Release()
		return s.Agent.Rename(ctx, c, r.Text)
	}
	return chat.Errorf(chat.CodeBadRequest, "The history has no such action. Load the page again.")
}
