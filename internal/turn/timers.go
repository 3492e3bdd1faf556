package turn

import (
	"context"
	"sync"
	"time"
)

// timers runs work after a delay, with at most one piece waiting for each key. Its zero value is ready to use.
type timers struct {
	mu      sync.Mutex
	ctx     context.Context // of the work; it ends at close
	end     context.CancelFunc
	waiting map[string]*time.Timer
	running sync.WaitGroup
}

// init sets up the zero value. The caller holds the lock.
func (t *timers) init() {
	if t.ctx == nil {
		t.ctx, t.end = context.WithCancel(context.Background())
		t.waiting = map[string]*time.Timer{}
	}
}

// after schedules work, replacing any that waits under key. After close, it does nothing.
func (t *timers) after(key string, delay time.Duration, work func(context.Context)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.init()
	if t.ctx.Err() != nil {
		return
	}
	t.stop(key)
	var timer *time.Timer
	timer = time.AfterFunc(delay, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.waiting[key] == timer { // otherwise it was stopped after it had fired
			delete(t.waiting, key)
			t.running.Go(func() { work(t.ctx) })
		}
	})
	t.waiting[key] = timer
}

// cancel drops the work that waits under key. Work that has begun goes on.
func (t *timers) cancel(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stop(key)
}

// stop is cancel for a caller that holds the lock.
func (t *timers) stop(key string) {
	if timer := t.waiting[key]; timer != nil {
		timer.Stop()
		delete(t.waiting, key)
	}
}

// close drops all that waits, cancels what has begun, and waits for it.
func (t *timers) close() {
	t.mu.Lock()
	t.init()
	t.end()
	for key := range t.waiting {
		t.stop(key)
	}
	t.mu.Unlock()
	t.running.Wait()
}
