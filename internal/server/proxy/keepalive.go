package proxy

import (
	"context"
	"sync"
	"time"

	"precis/internal/engine"
)

const (
	// maxSilence leaves a busy machine time to send a heartbeat within the documented 10 s. It is no shorter, since a
	// stream that has begun can no longer be given a status or headers.
	maxSilence = 7 * time.Second
	// maxFirstSilence is that for a hosted service which has yet to answer. Its status and headers say when to retry,
	// and are worth a wait that reverse proxies still allow.
	maxFirstSilence = 50 * time.Second
	silenceCheck    = 500 * time.Millisecond
)

// keepAlive calls heartbeat whenever a streaming client has been sent nothing for maxSilence, until stop is called.
// Meanwhile the response may be used only under its lock.
func (r *response) keepAlive(streaming bool, from *engine.Client, heartbeat func()) (stop func()) {
	if !streaming {
		return func() {}
	}
	r.heard = time.Now()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(silenceCheck)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				r.withLock(func() {
					if !r.ended && time.Since(r.heard) >= r.allowedSilence(from) {
						heartbeat()
					}
				})
			}
		}
	})
	return func() {
		cancel()
		running.Wait()
	}
}

func (r *response) allowedSilence(from *engine.Client) time.Duration {
	if !r.started && from.IsPaid() {
		return maxFirstSilence
	}
	return maxSilence
}

// comment sends an SSE comment, which is the heartbeat of a stream that has no suitable event.
func (r *response) comment() {
	_ = r.stream([]byte(": waiting\n\n")) // the client went away
}
