package web

import (
	"cmp"
	"errors"
	"net/http"

	"precis/internal/agent"
	"precis/internal/live/frame"
	"precis/views"
)

// submitDeletion deletes conversations and redirects to a list. It opens none of them, so a damaged one can be deleted.
//
// The form's field "sure" repeats the counts of sub-agents and side requests that the user confirmed. If those have
// changed since, the user is asked again.
func (s *Server) submitDeletion(w http.ResponseWriter, r *http.Request, list views.List, ids []string) error {
	question, err := s.deletion(r, ids)
	if err != nil {
		return err
	}
	promised := r.PostForm.Get("sure")
	if promised != "" && promised != question.Counts() && len(question.Chosen) > 0 {
		return s.askToDelete(w, r, list, ids)
	}
	if err := s.Agent.Delete(r.Context(), ids...); isUnfinished(err) {
		_ = s.explain(err) // for the log; the history says so for as long as it lasts
	} else if err != nil {
		return err
	}
	count := cmp.Or(len(question.Chosen)+question.Own, len(ids)) // none is there to count when it is asked for again
	http.Redirect(w, r, list.URLAfter(string(frame.Delete), count), http.StatusSeeOther)
	return nil
}

func isUnfinished(err error) bool { return errors.Is(err, agent.ErrUnfinished) }

// askToDelete shows the confirmation page. Its form lists every id, so a conversation added meanwhile is not deleted.
func (s *Server) askToDelete(w http.ResponseWriter, r *http.Request, list views.List, ids []string) error {
	question, err := s.deletion(r, ids)
	if err != nil {
		return err
	}
	render(w, r, http.StatusOK, views.DeletionPage(s.shell(r.Context(), "Delete"), list, question))
	return nil
}

// deletion returns what deleting some conversations would do.
func (s *Server) deletion(r *http.Request, ids []string) (views.Deletion, error) {
	chosen, err := s.Store.Conversations(r.Context(), ids)
	if err != nil {
		return views.Deletion{}, err
	}
	family, err := s.Store.Family(r.Context(), chosen...)
	return views.Deletion{
		Chosen: chosen, Own: len(family.Own), Shared: len(family.Shared), Filed: len(family.Filed),
		InPostgres: s.Store.Shared(),
	}, err
}
