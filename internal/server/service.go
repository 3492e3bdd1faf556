// Package server puts together all that holds conversations in memory, and keeps it going. A server that loses a
// shared database has lost its claims and missed news, so it drops all of that and begins again from the log, as if
// it had been restarted.
package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"precis/internal/agent"
	"precis/internal/engine/named"
	"precis/internal/engine/startup"
	"precis/internal/live"
)

// rejoinPeriod is how often a server that has lost its database looks for it.
const rejoinPeriod = time.Second

// Config is what lasts for as long as the program does.
type Config struct {
	agent.Config
	Join      live.Join        // live.Alone, or live.Among the replicas of the store
	Startup   *startup.Tracker // nil unless the engine is ours to provide
	Added     *named.Added     // nil if none can be added on the page
	MaxBodies int64            // bytes of all requests under way; zero means bodies.DefaultLimit
}

// Service serves the pages, the API and the proxy, and says why not while it cannot. It is safe for concurrent use.
type Service struct {
	config  Config
	stop    context.CancelFunc
	keeping sync.WaitGroup

	mu      sync.Mutex
	current *instance // nil while the database is away
}

// Start returns a service that runs until ctx ends or it is closed. It must be closed either way.
func Start(ctx context.Context, config Config) (*Service, error) {
	first, err := newInstance(ctx, config)
	if err != nil {
		return nil, err
	}
	s := &Service{config: config, current: first}
	ctx, s.stop = context.WithCancel(ctx)
	s.keeping.Go(func() { s.keep(ctx, first) })
	return s, nil
}

// Close ends every request and turn, and waits for them.
func (s *Service) Close() {
	s.stop()
	s.keeping.Wait()
}

// keep replaces each instance that loses its database, until ctx ends.
func (s *Service) keep(ctx context.Context, running *instance) {
	for running != nil {
		select {
		case <-ctx.Done():
		case err := <-running.lost:
			s.config.Logger.Warn("the database was lost; what was acknowledged is stored, and Précis waits for it",
				"error", err)
		}
		s.set(nil)
		running.close()
		running = s.rejoin(ctx)
	}
}

// rejoin returns a new instance as soon as one can be had, or nil when ctx ends.
func (s *Service) rejoin(ctx context.Context) *instance {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(rejoinPeriod):
		}
		next, err := newInstance(ctx, s.config)
		if err != nil {
			continue // the database is still away
		}
		s.set(next)
		s.config.Logger.Info("the database is back")
		return next
	}
}

func (s *Service) set(current *instance) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current = current
}

// Sockets returns how many WebSockets are open.
func (s *Service) Sockets() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil {
		return 0
	}
	return s.current.pages.Sockets()
}

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	current := s.admit()
	if current == nil {
		unavailable(w, r)
		return
	}
	defer current.requests.Done()
	current.serve(w, r)
}

// admit returns the instance, if there is one, with one more request counted. Under the mutex, that cannot happen
// after the instance has begun to close.
func (s *Service) admit() *instance {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.requests.Add(1)
	}
	return s.current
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
	// OpenAI's and Anthropic's clients both read this shape.
	_, _ = fmt.Fprintf(w, `{"type":"error","error":{"type":"api_error","message":%q}}`, text)
}
