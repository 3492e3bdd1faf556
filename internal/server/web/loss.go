package web

import (
	"context"
	"net/http"

	"precis/internal/chat"
	"precis/internal/compact/ledger"
	"precis/internal/live"
	"precis/views"
)

// loss returns which facts of the messages that a compaction stands for are in view now.
func (s *Server) loss(ctx context.Context, c *live.Conversation, seq int) (ledger.Loss, error) {
	view, err := s.Agent.View(ctx, c)
	if err != nil {
		return ledger.Loss{}, err
	}
	e := chat.Find(view.Path, seq)
	if e == nil || e.Compaction == nil {
		return ledger.Loss{}, chat.Errorf(chat.CodeNotFound, "This branch has no such compaction.")
	}
	return ledger.LossOf(view.Path, e.Compaction, view.Text()), nil
}

func (s *Server) showLoss(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	loss, err := s.loss(r.Context(), c, pathNumber(r, "seq"))
	if err != nil {
		return err
	}
	log := c.Log()
	thread := s.thread(c, log, len(log))
	render(w, r, http.StatusOK, views.LossPage(s.shell(r.Context(), "Loss report"), thread, loss))
	return nil
}

func (s *Server) lossReport(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	loss, err := s.loss(r.Context(), c, pathNumber(r, "seq"))
	if err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, loss)
	return nil
}
