package web

import (
	"encoding/json"
	"net/http"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/static"
)

func (s *Server) compact(w http.ResponseWriter, r *http.Request) error {
	const maxBody = 4096 // bytes; it holds only an id
	var body struct{ Conversation string }
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxBody)).Decode(&body)
	if err != nil || body.Conversation == "" {
		return chat.Errorf(chat.CodeBadRequest, `Send JSON that names the conversation: {"conversation": "ID"}.`)
	}
	c, err := s.Hub.Open(r.Context(), body.Conversation)
	if err != nil {
		return err
	}
	defer c.Release()
	if err := s.perform(r.Context(), c, &frame.Request{Type: frame.Compact}); err != nil {
		return err
	}
	writeJSON(w, http.StatusAccepted, object{"conversation": c.ID})
	return nil
}

func (s *Server) view(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	request, err := s.Agent.NextRequest(r.Context(), c)
	if err != nil {
		return err
	}
	if request.Tools == nil { // the route always has the member
		request.Options = request.Options.With(engine.Options{"tools": []any{}})
	}
	writeJSON(w, http.StatusOK, json.RawMessage(request.Body()))
	return nil
}

// about returns a conversation's metadata without reading its log, so a page can cheaply check that it still exists.
func (s *Server) about(w http.ResponseWriter, r *http.Request) error {
	about, err := s.Store.Conversation(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	about.Tags = orEmpty(about.Tags)
	writeJSON(w, http.StatusOK, about)
	return nil
}

func entries(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	log := c.Log()
	after := min(queryCount(r, "after"), len(log))
	writeJSON(w, http.StatusOK, orEmpty(log[after:]))
	return nil
}

func (s *Server) vocabulary(w http.ResponseWriter, r *http.Request) error {
	packed := s.Counters.Packed(r.PathValue("name"))
	if packed == nil {
		return chat.Errorf(chat.CodeNotFound,
			"No vocabulary has that name now. The next gauge frame names the current one.")
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	static.Forever(w)
	_, _ = w.Write(packed) // the client went away
	return nil
}

// healthz reports that the server is up, even if the engine is not.
func (s *Server) healthz(w http.ResponseWriter, r *http.Request) {
	isReady := s.currentHealth(r.Context(), chat.Setup{}).engineError == ""
	writeJSON(w, http.StatusOK, object{"status": "ok", "engine_ready": isReady})
}
