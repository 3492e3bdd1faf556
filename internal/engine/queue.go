package engine

import (
	"context"
	"errors"
	"slices"
	"sync"
)

// ErrYielded ends background work that was preempted by a request that somebody is waiting for.
var ErrYielded = errors.New("gave way to a real request")

// queue admits requests in order of arrival, as far as the engine has slots and KV cache for them. By default
// llama-server's slots share one KV cache, and when that overflows, every running request fails.
type queue struct {
	mu       sync.Mutex
	slots    int
	capacity int // tokens that running requests may take together; 0 means no limit
	running  []*ticket
	waiting  []*ticket
}

// ticket is one request in the queue.
type ticket struct {
	size        int // in tokens
	preemptible bool
	cancel      context.CancelCauseFunc
	moved       chan struct{} // signalled when the ticket's place may have changed
}

func (q *queue) resize(slots, window int, separateCaches bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.slots = slots
	q.capacity = window
	if separateCaches {
		q.capacity = 0
	}
	q.admit()
}

// acquire waits for a request's turn, and returns the context to run it in. The caller must then call release.
// If onPlace is not nil, it is told each new place in the queue.
//
// A preemptible request never waits and never makes another wait. It runs only on an idle engine, and the next arrival
// cancels it. Either way it ends with ErrYielded.
func (q *queue) acquire(
	ctx context.Context, size int, preemptible bool, onPlace func(int),
) (_ context.Context, release func(), err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	t := &ticket{size: size, preemptible: preemptible, cancel: cancel, moved: make(chan struct{}, 1)}
	if !q.join(t) {
		cancel(nil)
		return nil, nil, ErrYielded
	}
	release = func() {
		q.leave(t)
		cancel(nil)
	}
	for reported := 0; ; {
		place := q.place(t)
		if place != reported && onPlace != nil {
			onPlace(place)
			reported = place
		}
		if place == 0 {
			return ctx, release, nil
		}
		select {
		case <-t.moved:
		case <-ctx.Done():
			release()
			return nil, nil, context.Cause(ctx)
		}
	}
}

// place returns t's place in the queue, from 1, or 0 once it has been admitted.
func (q *queue) place(t *ticket) int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return slices.Index(q.waiting, t) + 1
}

// counts returns how many requests are running, and how many are waiting.
func (q *queue) counts() (running, waiting int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.running), len(q.waiting)
}

// join adds t and preempts background work. It reports false if t is itself preemptible and the engine is busy.
func (q *queue) join(t *ticket) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if t.preemptible && len(q.running)+len(q.waiting) > 0 {
		return false
	}
	for _, other := range q.running {
		if other.preemptible {
			other.cancel(ErrYielded)
		}
	}
	q.waiting = append(q.waiting, t)
	q.admit()
	return true
}

func (q *queue) leave(t *ticket) {
	q.mu.Lock()
	defer q.mu.Unlock()
	is := func(other *ticket) bool { return other == t }
	q.running = slices.DeleteFunc(q.running, is)
	q.waiting = slices.DeleteFunc(q.waiting, is)
	q.admit()
}

// admit starts the waiting requests that fit, and signals all that were waiting. The caller holds the lock.
func (q *queue) admit() {
	for _, t := range q.waiting {
		select {
		case t.moved <- struct{}{}:
		default:
		}
	}
	for len(q.waiting) > 0 && q.fits(q.waiting[0]) {
		q.running = append(q.running, q.waiting[0])
		q.waiting = q.waiting[1:]
	}
}

func (q *queue) fits(t *ticket) bool {
	if len(q.running) == 0 {
		return true // whatever its size, waiting would gain it nothing
	}
	taken := t.size
	for _, other := range q.running {
		taken += other.size
	}
	hasRoom := q.capacity == 0 || taken <= q.capacity
	return hasRoom && len(q.running) < q.slots
}
