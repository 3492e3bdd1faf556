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
	// maxSelected is how many conversations one form of the history page may select.
	maxSelected = 5000
	// maxHistoryForm is that form's size in bytes.
	maxHistoryForm = 1 << 20
)

// The actions that only the history page has. Its other actions are frame types.
const (
	addTags    frame.Action = "add-tags"
	removeTags frame.Action = "remove-tags"
)

var errTooMany = chat.Errorf(chat.CodeTooLarge,
	"At most %s conversations can be handled at once. Select those of one page, or of one tag.", chat.Number(maxSelected))

// submitHistory applies an action to the selected conversations. The URL's query names the list to return to.
func (s *Server) submitHistory(w http.ResponseWriter, r *http.Request) error {
	r.Body = http.MaxBytesReader(w, r.Body, maxHistoryForm)
	if err := r.ParseForm(); err != nil {
		return chat.Errorf(chat.CodeTooLarge,
			"That form is damaged, or over %d MB. Go back, and select or type less.", maxHistoryForm>>20)
	}
	err := s.handleSelection(w, r)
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

// handleSelection writes the response to a form of the history page, unless it returns an error.
func (s *Server) handleSelection(w http.ResponseWriter, r *http.Request) error {
	ctx, form, list := r.Context(), r.PostForm, listOf(r)
	request := requestOf(form)
	if len(form["id"]) > maxSelected {
		return errTooMany
	}
	if request.Type == frame.Delete && form.Has("sure") && form.Has("id") && !form.Has("all") {
		return s.submitDeletion(w, r, list, form["id"]) // which also knows those whose delete is not finished
	}
	selected, err := s.selected(ctx, list, form)
	if err != nil {
		return err
	}
	var ids []string
	for _, c := range selected {
		ids = append(ids, c.ID)
	}
	switch {
	case form.Has("export"):
		return s.downloadMany(w, r, selected, form.Get("export"))
	case request.Type == frame.Delete && form.Has("sure"):
		return s.submitDeletion(w, r, list, ids)
	case request.Type == frame.Delete:
		return s.askToDelete(w, r, list, ids)
	}
	// Closing the page must not leave the action applied to only part of the selection.
	if err := s.organise(context.WithoutCancel(ctx), ids, request); err != nil {
		return err
	}
	http.Redirect(w, r, list.URLAfter(string(request.Type), len(ids)), http.StatusSeeOther)
	return nil
}

// selected returns the conversations that a form selects.
func (s *Server) selected(ctx context.Context, list views.List, form url.Values) ([]chat.Conversation, error) {
	var selected []chat.Conversation
	var err error
	if form.Has("all") {
		selected, err = s.Store.List(ctx, filterOf(list), 0, maxSelected+1)
	} else {
		selected, err = s.Store.Conversations(ctx, form["id"]) // without any that has been deleted meanwhile
	}
	switch {
	case err != nil:
		return nil, err
	case len(selected) > maxSelected:
		return nil, errTooMany
	case len(selected) == 0:
		return nil, chat.Errorf(chat.CodeBadRequest, "No conversation is selected, or it has been deleted. Select one.")
	}
	return selected, nil
}

func (s *Server) organise(ctx context.Context, ids []string, r *frame.Request) error {
	switch r.Type {
	case addTags:
		return s.Store.AddTags(ctx, ids, r.Text)
	case removeTags:
		return s.Store.RemoveTags(ctx, ids, r.Text)
	case frame.Move:
		return s.Agent.Move(ctx, r.Project, ids...)
	}
	for _, id := range ids {
		// Skip a conversation that was deleted meanwhile.
		if err := s.organiseOne(ctx, id, r); err != nil && chat.Explain(err).Code != chat.CodeNotFound {
			return err
		}
	}
	return nil
}

// organiseOne applies an action to one conversation. Only a rename opens it, so a damaged one can still be archived.
func (s *Server) organiseOne(ctx context.Context, id string, r *frame.Request) error {
	switch r.Type {
	case frame.Archive, frame.Unarchive:
		return s.Store.Archive(ctx, id, r.Type == frame.Archive)
	case frame.Star, frame.Unstar:
		return s.Store.Star(ctx, id, r.Type == frame.Star)
	case frame.Tag:
		return s.Store.Tag(ctx, id, r.Text)
	case frame.Exclude, frame.Include:
		return s.fileForMemory(ctx, id, r)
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
