package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"precis/internal/agent"
	"precis/internal/live"
	"precis/internal/proxy"
	"precis/internal/store"
	"precis/internal/web"
)

// rejoinPeriod is how often a server that has lost its database looks for it.
const rejoinPeriod = time.Second

// closers end parts, the last made first.
type closers []func()

func (c *closers) onClose(closer func()) { *c = append(*c, closer) }

func (c *closers) close() {
	for _, closer := range slices.Backward(*c) {
		closer()
	}
}

// service is all that holds conversations in memory. A server that loses a shared database has lost its locks and
// missed news, so it drops its service and makes another from the log, as if it had been restarted.
type service struct {
	closers
	mux      *http.ServeMux
	pages    *web.Server
	ctx      context.Context // ends its requests
	lost     chan error
	requests sync.WaitGroup
}

func newService(ctx context.Context, database *store.Store, chats *agent.Agent) (s *service, err error) {
	hub := &live.Hub{Store: database}
	s = &service{mux: http.NewServeMux(), pages: &web.Server{Hub: hub, Agent: chats, Logger: chats.Logger}, lost: make(chan error, 1)}
	if database.Shared() {
		if hub.Peers, err = database.Join(ctx); err != nil {
			return nil, err
		}
		s.onClose(hub.Peers.Close)
		sharing, stop := context.WithCancel(context.WithoutCancel(ctx)) // until the last turn has ended
		var shared sync.WaitGroup
		shared.Go(func() { s.lost <- chats.Share(sharing, hub) })
		s.onClose(shared.Wait)
		s.onClose(stop)
	}
	others := proxy.New(hub, chats.Builder, chats.Defaults, chats.Logger)
	others.Routes(s.mux)
	s.pages.Routes(s.mux)
	s.onClose(others.Close)
	s.onClose(s.pages.Wait)
	s.onClose(s.requests.Wait)
	s.onClose(chats.Close)
	var end context.CancelFunc
	s.ctx, end = context.WithCancel(context.WithoutCancel(ctx))
	var expiring sync.WaitGroup
	expiring.Go(func() { chats.Expire(s.ctx, hub) })
	s.onClose(expiring.Wait)
	s.onClose(end)
	return s, nil
}

// keeper hands each request to the service, and says why not while there is none. It is safe for concurrent use.
type keeper struct {
	start  func() (*service, error)
	logger *slog.Logger

	mu      sync.Mutex
	current *service
}

// run keeps a service going until ctx ends. There must be one to begin with.
func (k *keeper) run(ctx context.Context) {
	for s := k.current; s != nil; s = k.restart(ctx) {
		select {
		case <-ctx.Done():
		case err := <-s.lost:
			k.logger.Warn("the database was lost; what was acknowledged is stored, and Précis waits for it", "error", err)
		}
		k.set(nil)
		s.close()
	}
}

// restart returns a new service as soon as one can be had, or nil when ctx ends.
func (k *keeper) restart(ctx context.Context) *service {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(rejoinPeriod):
		}
		if s, err := k.start(); err == nil { // else the database is still away
			k.set(s)
			k.logger.Info("the database is back")
			return s
		}
	}
}

func (k *keeper) set(s *service) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.current = s
}

func (k *keeper) sockets() int {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current == nil {
		return 0
	}
	return k.current.pages.Sockets()
}

func (k *keeper) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	k.mu.Lock()
	s := k.current
	if s != nil {
		s.requests.Add(1)
		defer s.requests.Done()
	}
	k.mu.Unlock()
	if s == nil {
		unavailable(w, r)
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.ctx, func() {
		connection := http.NewResponseController(w) // it is cut, or the client would take half an answer for a whole one
		_, _ = connection.SetReadDeadline(time.Now()), connection.SetWriteDeadline(time.Now())
		cancel()
	})()
	s.mux.ServeHTTP(w, r.WithContext(ctx))
}

func unavailable(w http.ResponseWriter, r *http.Request) {
	const text = "Précis is waiting for its database, or is stopping. Nothing is lost: try again shortly."
	w.Header().Set("Retry-After", "2")
	if !strings.HasPrefix(r.URL.Path, "/v1/") {
		http.Error(w, text, http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusServiceUnavailable)
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"api_error","message":%q}}`, text) // both dialects read this shape
}
