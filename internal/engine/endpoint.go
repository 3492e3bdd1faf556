package engine

import (
	"context"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/engine/backend"
)

// endpoint is one address of an engine, with the backend for it and what has been learned about its models.
// It is safe for concurrent use.
type endpoint struct {
	backend.Config
	candidates
	descriptions *lru.Cache[string, backend.Description] // by the name that was asked for, and by the model's own
	stats        *lru.Cache[string, *modelStats]         // by the model's ID

	mu       sync.Mutex
	detected backend.Backend // nil until the kind of engine is known
}

func newEndpoint(config backend.Config) *endpoint {
	e := &endpoint{
		Config:       config,
		candidates:   newCandidates(config),
		descriptions: backend.NewCache[backend.Description](backend.MaxModels),
		stats:        backend.NewCache[*modelStats](backend.MaxModels),
	}
	e.detected = e.detectByURL()
	return e
}

// backend returns the backend that was last detected, or else the default one.
func (e *endpoint) backend() backend.Backend {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.detected == nil {
		return e.defaultBackend()
	}
	return e.detected
}

func (e *endpoint) isDetected() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.detected != nil
}

// use makes b the endpoint's backend. If another kind of engine had the address before, its models are forgotten.
func (e *endpoint) use(b backend.Backend) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.detected != nil && e.detected.Traits() != b.Traits() {
		e.descriptions.Purge()
	}
	e.detected = b
}

// description returns the last description of a model, without asking the engine, or else one with only the name.
func (e *endpoint) description(name string) backend.Description {
	d, _ := e.descriptions.Get(name)
	d.Name = name
	return d
}

// describe returns the description of the model for a wanted name. It asks the engine unless a cached one still holds.
func (e *endpoint) describe(ctx context.Context, wanted string) (backend.Description, error) {
	d, cached := e.descriptions.Get(wanted)
	cannotAsk := d.Estimated && !e.backend().Conn().CanAuthenticate(ctx)
	if cached && (time.Now().Before(d.Expires) || cannotAsk) {
		return d, nil
	}
	b, all, err := e.detect(ctx)
	if err == nil {
		d, err = e.chooseAndDescribe(ctx, b, all, wanted)
	}
	if err != nil {
		e.descriptions.Remove(wanted) // so that CheckHealth asks the engine again
		return backend.Description{}, err
	}
	return d, nil
}

func (e *endpoint) chooseAndDescribe(
	ctx context.Context, b backend.Backend, all backend.Catalog, wanted string,
) (backend.Description, error) {
	model, err := b.Choose(ctx, all, wanted)
	if err != nil {
		return backend.Description{}, err
	}
	d, err := b.Describe(ctx, all, model)
	if err == nil {
		e.descriptions.Add(wanted, d)
		e.descriptions.Add(d.Name, d)
	}
	return d, err
}
