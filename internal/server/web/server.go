// Package web serves the pages, the HTTP API and the WebSocket API. It parses requests, calls the agent, and renders.
package web

import (
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/NYTimes/gziphandler"

	"precis/internal/agent"
	"precis/internal/engine"
	"precis/internal/engine/named"
	"precis/internal/engine/startup"
	"precis/internal/live"
	"precis/internal/server/bodies"
	"precis/internal/store"
	"precis/internal/tokenizer/vocab"
	"precis/internal/turn/settings"
	"precis/static"
)

// Server serves the pages and the API.
type Server struct {
	Hub      *live.Hub
	Agent    *agent.Agent
	Store    *store.Store
	Defaults *settings.Defaults
	Engines  *engine.Set
	Added    *named.Added // nil if none can be added on the page
	Counters *vocab.Counters
	Startup  *startup.Tracker // nil unless Précis starts the engine itself
	Bodies   *bodies.Budget
	Logger   *slog.Logger

	healthCaches healthCaches
	reports      importReports
	sockets      sync.WaitGroup
	open         atomic.Int32 // sockets
}

// Routes adds the server's routes to mux.
func (s *Server) Routes(mux *http.ServeMux) {
	mux.Handle("GET /{$}", s.page(s.newChat))
	mux.Handle("GET /c/{$}", s.page(s.newChat))
	mux.Handle("POST /c/{$}", s.page(s.submit))
	mux.Handle("GET /c/{id}", s.page(s.withConversation(s.showChat)))
	mux.Handle("POST /c/{id}", s.page(s.submit))
	mux.Handle("GET /c/{id}/text/{seq}", s.page(s.withConversation(showText)))
	mux.Handle("GET /c/{id}/place/{seq}", s.page(s.withConversation(s.showPlace)))
	mux.Handle("GET /c/{id}/loss/{seq}", s.page(s.withConversation(s.showLoss)))
	mux.Handle("GET /c/{id}/picture/{seq}/{index}", s.page(s.withConversation(showPicture)))
	mux.Handle("GET /c/{id}/export", s.page(s.download))
	mux.Handle("GET /c/{id}/print", s.page(s.withConversation(s.showPrintout)))
	mux.Handle("GET /history", s.page(s.showHistory))
	mux.Handle("POST /history", s.page(s.submitHistory))
	mux.Handle("GET /projects", s.page(s.showProjects))
	mux.Handle("POST /projects", s.page(s.submitProjects))
	mux.Handle("GET /projects/{id}", s.page(s.showProject))
	mux.Handle("POST /projects/{id}", s.page(s.submitProject))
	mux.Handle("GET /projects/{id}/export", s.page(s.downloadProject))
	mux.Handle("GET /engines", s.page(s.showEngines))
	mux.Handle("POST /engines", s.page(s.submitEngines))
	mux.Handle("GET /import", s.page(s.showImport))
	mux.Handle("POST /import", s.page(s.upload))
	mux.Handle("POST /startup", s.page(s.submitStartup))
	mux.HandleFunc("/login", redirectFromLogin) // the guard has taken those who need it
	mux.HandleFunc("POST /logout", logOut)
	mux.Handle("GET /static/{version}/{name...}", compressed(http.HandlerFunc(static.Serve)))

	mux.HandleFunc("GET /api/ws", s.accept)
	mux.Handle("POST /api/chat/compact", s.api(s.compact))
	mux.Handle("GET /api/conversations/{id}", s.api(s.about))
	mux.Handle("GET /api/conversations/{id}/view", s.api(s.withConversation(s.view)))
	mux.Handle("GET /api/conversations/{id}/log", s.api(s.withConversation(entries)))
	mux.Handle("GET /api/conversations/{id}/loss/{seq}", s.api(s.withConversation(s.lossReport)))
	mux.Handle("POST /api/encoding", s.api(previewEncoding))
	mux.Handle("POST /api/text", s.api(previewText))
	mux.Handle("GET /api/vocabularies/{name}", compressed(s.api(s.vocabulary)))
	mux.Handle("GET /api/startup", s.api(s.showStartup))
	mux.Handle("POST /api/startup", s.api(s.answerStartup))
	mux.HandleFunc("GET /healthz", s.healthz)
}

// compressed gzips a handler's responses for the clients that accept it.
var compressed = gziphandler.GzipHandler

// Wait blocks until every socket has closed. A socket closes when its request's context is cancelled.
func (s *Server) Wait() { s.sockets.Wait() }

// Sockets returns the number of open WebSockets.
func (s *Server) Sockets() int { return int(s.open.Load()) }
