package engine

import (
	"context"
	"slices"
	"sync"
)

// gate admits requests in the order they came, as far as the engine has slots and room for them.
// By default llama-server's slots share one buffer, and when it overflows every running request fails.
type gate struct {
	mu      sync.Mutex
	slots   int
	room    int // tokens that running requests may take together; 0 means no limit
	running []*ticket
	waiting []*ticket
}

// ticket is one request at the gate.
type ticket struct {
	size  int                     // in tokens
	yield context.CancelCauseFunc // set for background work
	moved chan struct{}           // signalled when the ticket's place changes
}

func (g *gate) resize(slots, window int, separate bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.slots = slots
	g.room = window
	if separate {
		g.room = 0
	}
	g.admit()
}

// enter waits for t's turn, telling queued each new place in the queue. Background work never waits and never
// keeps anyone waiting: it runs only on an idle engine, and is ended by the next arrival.
func (g *gate) enter(ctx context.Context, t *ticket, queued func(place int)) error {
	if !g.join(t) {
		return ErrYielded
	}
	told := 0
	for {
		place := g.place(t)
		if place != told {
			queued(place)
			told = place
		}
		if place == 0 {
			return nil
		}
		select {
		case <-t.moved:
		case <-ctx.Done():
			g.leave(t)
			return context.Cause(ctx)
		}
	}
}

// place returns t's place in the queue, from 1, or 0 once it has been admitted.
func (g *gate) place(t *ticket) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Index(g.waiting, t) + 1
}

func (g *gate) length() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.waiting)
}

func (g *gate) busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.running) > 0
}

// join puts t in the queue, and ends background work. It reports false for background work on a busy engine.
func (g *gate) join(t *ticket) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if t.yield != nil && len(g.running)+len(g.waiting) > 0 {
		return false
	}
	for _, other := range g.running {
		if other.yield != nil {
			other.yield(ErrYielded)
		}
	}
	t.moved = make(chan struct{}, 1)
	g.waiting = append(g.waiting, t)
	g.admit()
	return true
}

func (g *gate) leave(t *ticket) {
	g.mu.Lock()
	defer g.mu.Unlock()
	is := func(other *ticket) bool { return other == t }
	g.running = slices.DeleteFunc(g.running, is)
	g.waiting = slices.DeleteFunc(g.waiting, is)
	g.admit()
}

// admit lets in those that fit, and has all that waited look at their place again. The caller holds the mutex.
func (g *gate) admit() {
	for _, t := range g.waiting {
		select {
		case t.moved <- struct{}{}:
		default:
		}
	}
	for len(g.waiting) > 0 && g.fits(g.waiting[0]) {
		g.running = append(g.running, g.waiting[0])
		g.waiting = g.waiting[1:]
	}
}

func (g *gate) fits(t *ticket) bool {
	if len(g.running) == 0 {
		return true // whatever its size, waiting would gain it nothing
	}
	taken := t.size
	for _, other := range g.running {
		taken += other.size
	}
	hasRoom := g.room == 0 || taken <= g.room
	return hasRoom && len(g.running) < g.slots
}
