package backend

import (
	"context"
	"sync"
	"time"
)

const (
	// pollsPerTimeout is how often within one timeout an engine is asked whether it is working.
	pollsPerTimeout = 5
	// blindTimeouts is how many timeouts an unstreamed reply may take from an engine that cannot be asked.
	blindTimeouts = 12
)

// stallError is the cause of a context that ended because the engine was silent for that long.
type stallError time.Duration

func (stallError) Error() string { return "the engine sent nothing for too long" }

// Watchdog cancels a request when the engine has shown no sign of life for a time.
type Watchdog struct {
	timer   *time.Timer
	timeout time.Duration
	cancel  context.CancelCauseFunc
}

// StartWatchdog returns a watchdog, which must be stopped, and the context that it cancels.
func StartWatchdog(ctx context.Context, timeout time.Duration) (context.Context, *Watchdog) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(timeout, func() { cancel(stallError(timeout)) })
	return ctx, &Watchdog{timer: timer, timeout: timeout, cancel: cancel}
}

// Reset starts the timeout again.
func (w *Watchdog) Reset() { w.timer.Reset(w.timeout) }

// Stop ends the watchdog and its context.
func (w *Watchdog) Stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// Poll asks an engine whether it is working on a request. Known is false if the engine does not tell.
type Poll func(ctx context.Context) (working, known bool)

// CannotPoll is the Poll of an engine that never tells.
func CannotPoll(context.Context) (working, known bool) { return false, false }

// WatchUnstreamed keeps the watchdog from ending an unstreamed call while the engine is working on it. Such a call is
// silent until it is done, and a long prompt may take an hour. The caller must call stop.
func (x *Exchange) WatchUnstreamed(ctx context.Context, poll Poll) (stop func()) {
	if x.Streams() {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	polling.Go(func() { x.Watchdog.resetWhileWorking(ctx, poll) })
	return func() {
		cancel()
		polling.Wait()
	}
}

func (w *Watchdog) resetWhileWorking(ctx context.Context, poll Poll) {
	ticker := time.NewTicker(max(w.timeout/pollsPerTimeout, time.Millisecond))
	defer ticker.Stop()
	lastBlindReset := time.Now().Add((blindTimeouts - 1) * w.timeout)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if working, known := poll(ctx); working || !known && time.Now().Before(lastBlindReset) {
			w.Reset()
		}
	}
}
