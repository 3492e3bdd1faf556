package web

import (
	"encoding/json"
	"net/http"
	"strconv"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/frame"
	"precis/internal/live"
	"precis/static"
)

func (s *Server) compact(w http.ResponseWriter, r *http.Request) error {
	var body struct{ Conversation string }
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4096)).Decode(&body); err != nil || body.Conversation == "" {
		return chat.Errorf(chat.CodeBadRequest, `Send JSON that names the conversation: {"conversation": "ID"}.`)
	}
	c, err := s.Hub.Open(r.Context(), body.Conversation)
	if err != nil {
		return err
	}
	defer c.Release()
	if err := s.act(r.Context(), c, &frame.Request{Type: "compact"}); err != nil {
		return err
	}
	writeJSON(w, http.StatusAccepted, map[string]string{"conversation": c.ID})
	return nil
}

func (s *Server) view(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	job := s.Agent.Job(c)
	view, err := s.Agent.Builder.View(r.Context(), job)
	if err != nil {
		return err
	}
	request := job.Request(view)
	if request.Tools == nil {
		request.Options = request.Options.With(engine.Options{"tools": []any{}})
	}
	writeJSON(w, http.StatusOK, json.RawMessage(request.Body()))
	return nil
}

func log(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	entries := c.Log()
	writeJSON(w, http.StatusOK, append([]chat.Entry{}, entries[min(number(r, "after"), len(entries)):]...))
	return nil
}

func (s *Server) vocabulary(w http.ResponseWriter, r *http.Request) error {
	packed := s.Agent.Builder.Counters.Packed(r.PathValue("name"))
	if packed == nil {
		return chat.Errorf(chat.CodeNotFound, "No vocabulary has that name now. The next gauge frame names the current one.")
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	static.Forever(w)
	static.SendGzipped(w, r, static.Gzip(packed))
	return nil
}

// health says that the server is up, whatever the engine does.
func (s *Server) health(w http.ResponseWriter, r *http.Request) {
	writeJSON(w, http.StatusOK, map[string]any{"status": "ok", "engine_ready": s.beat(r.Context()).trouble == ""})
}

// number returns a query parameter, or 0 if it is no count.
func number(r *http.Request, name string) int {
	n, err := strconv.ParseInt(r.URL.Query().Get(name), 10, 32)
	if err != nil {
		return 0
	}
	return max(int(n), 0)
}
