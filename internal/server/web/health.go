package web

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/turn/embedder"
)

// healthInterval is how often a socket checks whether the engine has stopped, come back or changed.
const healthInterval = time.Second

// healthCache shares one health check of the engine among all sockets and pages.
type healthCache struct {
	mu   sync.Mutex
	at   time.Time
	last health

	unreachableSince time.Time // zero unless the last check got no answer
}

// health is everything besides the log that a gauge depends on. A socket sends a new gauge when it changes.
type health struct {
	engine      string
	engineError string // why the engine cannot answer
	defaults    int
	embedder    embedder.State
}

var errNoAnswer = chat.Errorf(chat.CodeNotReady,
	"The engine is starting or loading a model, try again: it does not answer.")

// currentHealth checks the engine, unless the last check is less than half of healthInterval old.
func (s *Server) currentHealth(ctx context.Context) health {
	cache := &s.healthCache
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if time.Since(cache.at) > healthInterval/2 {
		identity, err := s.checkEngine(ctx)
		cache.record(identity, err, time.Now())
	}
	_, cache.last.defaults = s.Defaults.Policy()
	cache.last.embedder = s.Agent.Embedder()
	return cache.last
}

// checkEngine asks the engine for its identity. The answer is shared, so the caller's cancellation does not end it.
func (s *Server) checkEngine(ctx context.Context) (identity string, err error) {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), 2*healthInterval, errNoAnswer)
	defer cancel()
	return s.Engines.CheckHealth(ctx)
}

// startGrace is how long an unreachable engine is reported as starting, and not as gone.
const startGrace = 5 * time.Second

const engineIsGone = "The engine has stopped answering. Start it again, or check --engine. " +
	"Nothing is lost, and this page goes on by itself when it is back."

// record stores the result of a health check.
func (cache *healthCache) record(identity string, err error, now time.Time) {
	cache.at = now
	cache.last = health{engine: identity}
	if err != nil {
		cache.last.engineError = err.Error()
	}
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case !unreachable && !errors.Is(err, errNoAnswer):
		cache.unreachableSince = time.Time{}
	case cache.unreachableSince.IsZero():
		cache.unreachableSince = now
	case now.Sub(cache.unreachableSince) > startGrace:
		cache.last.engineError = engineIsGone
	}
}
