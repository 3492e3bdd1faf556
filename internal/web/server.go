// Package web is the way in for browsers and WebSocket clients: it parses, calls the agent, and renders.
package web

import (
	"encoding/json"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/static"
)

// The limits of the API.
const (
	MaxSockets = 4096
	FrameRate  = 100 // a second on one socket, after a burst of ten times that
)

// Server serves the pages and the API.
type Server struct {
	Hub    *live.Hub
	Agent  *agent.Agent
	Logger *slog.Logger

	pulse   pulse
	sockets sync.WaitGroup
	open    atomic.Int32 // sockets
}

// Routes adds the server's routes to mux.
func (s *Server) Routes(mux *http.ServeMux) {
	mux.HandleFunc("GET /{$}", s.page(s.newChat))
	mux.HandleFunc("POST /c/{$}", s.page(s.within(s.submit)))
	mux.HandleFunc("GET /c/{$}", s.page(s.newChat))
	mux.HandleFunc("GET /c/{id}", s.page(s.within(s.showChat)))
	mux.HandleFunc("POST /c/{id}", s.page(s.within(s.submit)))
	mux.HandleFunc("GET /c/{id}/text/{seq}", s.page(s.within(showText)))
	mux.HandleFunc("GET /c/{id}/loss/{seq}", s.page(s.within(s.showLoss)))
	mux.HandleFunc("GET /c/{id}/picture/{seq}/{index}", s.page(s.within(showPicture)))
	mux.HandleFunc("GET /c/{id}/export", s.page(s.within(download)))
	mux.HandleFunc("GET /history", s.page(s.showHistory))
	mux.HandleFunc("GET /import", s.page(s.showImport))
	mux.HandleFunc("POST /import", s.page(s.upload))
	mux.HandleFunc("GET /static/{version}/{name...}", static.Serve)

	mux.HandleFunc("GET /api/ws", s.accept)
	mux.HandleFunc("POST /api/chat/compact", s.api(s.compact))
	mux.HandleFunc("GET /api/conversations/{id}/view", s.api(s.within(s.view)))
	mux.HandleFunc("GET /api/conversations/{id}/log", s.api(s.within(log)))
	mux.HandleFunc("GET /api/conversations/{id}/loss/{seq}", s.api(s.within(s.showLoss)))
	mux.HandleFunc("GET /api/vocabularies/{name}", s.api(s.vocabulary))
	mux.HandleFunc("GET /healthz", s.health)
}

// Wait returns when every socket has ended, which each does with its request's context.
func (s *Server) Wait() { s.sockets.Wait() }

// Sockets returns how many are open.
func (s *Server) Sockets() int { return int(s.open.Load()) }

// handler is an http.HandlerFunc that leaves its error to be answered by page or api.
type handler func(http.ResponseWriter, *http.Request) error

// within opens the conversation that the path names for the length of a request.
func (s *Server) within(handle func(http.ResponseWriter, *http.Request, *live.Conversation) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		c, err := s.Hub.Open(r.Context(), r.PathValue("id"))
		if err != nil {
			return err
		}
		defer c.Release()
		return handle(w, r, c)
	}
}

func (s *Server) api(handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			known := s.explain(err)
			writeJSON(w, Status(known), map[string]any{"error": map[string]string{"code": known.Code, "text": known.Text}})
		}
	}
}

// explain logs an error that no code expected, and words any error for the client.
func (s *Server) explain(err error) *chat.Error {
	known := chat.Explain(err)
	if known.Code == chat.CodeInternal || known.Code == chat.CodeStorage {
		s.Logger.Error("a request failed", "error", err)
	}
	return known
}

// Status returns the HTTP status for an error.
func Status(err *chat.Error) int {
	switch err.Code {
	case chat.CodeBadRequest:
		return http.StatusBadRequest
	case chat.CodeNotFound:
		return http.StatusNotFound
	case chat.CodeBusy:
		return http.StatusConflict
	case chat.CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case chat.CodeNotReady:
		return http.StatusServiceUnavailable
	case chat.CodeEngine:
		return http.StatusBadGateway
	}
	return http.StatusInternalServerError
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client went away
}
