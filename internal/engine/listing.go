package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

const (
	// listTimeout is how long an engine has to list its models.
	listTimeout = 10 * time.Second
	// listPatience is how long anything waits for one engine's list while others could be of use. A local engine needs
	// a few milliseconds. A slower one's list is there the next time.
	listPatience = 200 * time.Millisecond
	// A list is asked for again after listLife, or paidListLife where asking counts against a rate limit.
	listLife     = time.Second
	paidListLife = 10 * time.Minute
)

// listing is an engine's models as it last gave them. They stay while it is down, so that requests for them still go
// there, and nowhere else.
type listing struct {
	mu      sync.Mutex
	catalog backend.Catalog
	err     error // of the last attempt
	attempt attempt
}

// attempt is one request for a list.
type attempt struct {
	started time.Time
	done    chan struct{}
}

func (a attempt) isRunning() bool {
	select {
	case <-a.done:
		return false
	default:
		return a.done != nil
	}
}

// await returns when the attempt is over, or has run for so long.
func (a attempt) await(ctx context.Context, patience time.Duration) {
	select {
	case <-a.done:
	case <-ctx.Done():
	case <-time.After(time.Until(a.started.Add(patience))):
	}
}

// known returns the engine's last list, with the models that only its settings name, and why the last attempt failed.
func (p *Pool) known() (backend.Catalog, error) {
	p.listing.mu.Lock()
	all, err := p.listing.catalog, p.listing.err
	p.listing.mu.Unlock()
	c := p.Clients[0]
	for _, name := range append(slices.Sorted(maps.Keys(c.ByModel)), c.Name) {
		if _, isListed := all.Find(name); !isListed && name != "" && c.Title != "" {
			all.Models = append(slices.Clip(all.Models), backend.Listing{Name: name})
		}
	}
	return all, err
}

// isAway reports whether the engine has never given a list, or failed to when it was last asked.
func (p *Pool) isAway() bool {
	p.listing.mu.Lock()
	defer p.listing.mu.Unlock()
	return p.listing.err != nil || len(p.listing.catalog.Models) == 0
}

// relist asks an engine for its list in the background, unless it is being asked, or was lately. With isUrgent that
// means very lately for a paid service too.
func (s *Set) relist(ctx context.Context, p *Pool, isUrgent bool) attempt {
	l := &p.listing
	l.mu.Lock()
	defer l.mu.Unlock()
	life := listLife
	if p.Clients[0].IsPaid() && l.err == nil && !isUrgent {
		life = paidListLife
	}
	if l.attempt.isRunning() || time.Since(l.attempt.started) < life && (l.err == nil || isUrgent) {
		return l.attempt
	}
	done := make(chan struct{})
	l.attempt = attempt{started: time.Now(), done: done}
	go func() {
		defer close(done)
		s.list(ctx, p)
	}()
	return l.attempt
}

func (s *Set) list(ctx context.Context, p *Pool) {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), listTimeout,
		p.Clients[0].titled(chat.Errorf(chat.CodeNotReady, "The engine does not answer. Check that it is running.")))
	defer cancel()
	var all backend.Catalog
	var err error
	p.WithFailover("", func() bool {
		all, err = p.For("").catalog(ctx)
		return err != nil
	})
	p.listing.mu.Lock()
	if p.listing.err = err; err == nil {
		p.listing.catalog = all
	}
	p.listing.mu.Unlock()
	if err == nil && p.Clients[0].isNear() && len(s.Pools()) > 1 {
		s.claims.add(p.Name, all.Names())
	}
}

// Relist brings the lists of models up to date. It waits for a lone engine, and else only for those that are quick.
func (s *Set) Relist(ctx context.Context) {
	pools := s.Pools()
	patience := listPatience
	if len(pools) == 1 {
		patience = listTimeout
	}
	var attempts []attempt
	for _, p := range pools {
		attempts = append(attempts, s.relist(ctx, p, false))
	}
	for _, a := range attempts {
		a.await(ctx, patience)
	}
}

// Ask has one engine list its models now, and waits for that.
func (s *Set) Ask(ctx context.Context, p *Pool) { s.relist(ctx, p, true).await(ctx, listTimeout) }

// Names returns those of the engine's models that can chat, as last listed, and why it could not be asked lately.
func (p *Pool) Names() (names []string, err error) {
	all, err := p.known()
	for _, model := range all.Models {
		if !model.Embeds {
			names = append(names, model.Name)
		}
	}
	return names, err
}
