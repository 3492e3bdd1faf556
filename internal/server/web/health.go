package web

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/turn/embedder"
)

// healthInterval is how often a socket checks whether the engine has stopped, come back or changed.
const healthInterval = time.Second

// healthCaches has one for each model that pages show, so that an engine which is slow to answer delays no other's.
type healthCaches struct {
	once    sync.Once
	byModel *lru.Cache[engine.Choice, *healthCache]
}

func (all *healthCaches) of(choice engine.Choice) *healthCache {
	const models = 256
	all.once.Do(func() { all.byModel, _ = lru.New[engine.Choice, *healthCache](models) }) // the size is positive
	if cache, known := all.byModel.Get(choice); known {
		return cache
	}
	cache := new(healthCache)
	earlier, _, _ := all.byModel.PeekOrAdd(choice, cache)
	return cmp.Or(earlier, cache)
}

// healthCache shares one health check of an engine among all sockets and pages.
type healthCache struct {
	mu   sync.Mutex
	at   time.Time
	last health
}

// health is everything besides the log that a gauge depends on. A socket sends a new gauge when it changes.
type health struct {
	engine      string
	engineError string // why the engine cannot answer
	defaults    int
	embedder    embedder.State
}

// errNoAnswer claims no cause, since an engine that has died and one that is about to listen look the same.
var errNoAnswer = chat.Errorf(chat.CodeNotReady,
	"The engine does not answer. Check that it is running, and can be reached. Nothing is lost.")

// currentHealth checks the engine of a setup, unless the last check is less than half of healthInterval old.
func (s *Server) currentHealth(ctx context.Context, setup chat.Setup) health {
	choice := engine.Choice{Engine: setup.Engine, Model: setup.Model}
	cache := s.healthCaches.of(choice)
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if time.Since(cache.at) > healthInterval/2 {
		identity, err := s.checkEngine(ctx, choice)
		cache.record(identity, err, time.Now())
	}
	_, cache.last.defaults = s.Defaults.Policy()
	cache.last.embedder = s.Agent.Embedder()
	return cache.last
}

// checkEngine asks the engine for its identity. The answer is shared, so the caller's cancellation does not end it.
func (s *Server) checkEngine(ctx context.Context, choice engine.Choice) (identity string, err error) {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), 2*healthInterval, errNoAnswer)
	defer cancel()
	return s.Engines.Pool(choice.Engine).CheckHealth(ctx, choice.Model)
}

// record stores the result of a health check.
func (cache *healthCache) record(identity string, err error, now time.Time) {
	cache.at = now
	cache.last = health{engine: identity}
	if err != nil {
		cache.last.engineError = engineTrouble(err)
	}
}

// engineTrouble words for a page why an engine cannot answer.
func engineTrouble(err error) string {
	if _, unreachable := errors.AsType[*url.Error](err); unreachable {
		return errNoAnswer.Error()
	}
	return err.Error()
}

// expireHealth has the next caller check the engine of a setup again, unless that is known to be down.
func (s *Server) expireHealth(setup chat.Setup) {
	cache := s.healthCaches.of(engine.Choice{Engine: setup.Engine, Model: setup.Model})
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.last.engineError == "" {
		cache.at = time.Time{}
	}
}
