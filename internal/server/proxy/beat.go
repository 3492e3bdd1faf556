package proxy

import (
	"context"
	"sync"
	"time"
)

const (
	// longestSilence keeps the promise of 10 s on a busy machine. It is no shorter, since a stream that has begun can
	// no longer be given a status or headers.
	longestSilence = 7 * time.Second
	silenceCheck   = 500 * time.Millisecond
)

// keepAlive calls beat whenever a streaming client has heard nothing for long, until stop is called. Meanwhile the
// response may be used only through alone and tell.
func (r *response) keepAlive(streaming bool, beat func()) (stop func()) {
	if !streaming {
		return func() {}
	}
	r.heard = time.Now()
	ctx, cancel := context.WithCancel(context.Background())
	var beating sync.WaitGroup
	beating.Go(func() {
		ticker := time.NewTicker(silenceCheck)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
				r.alone(func() { r.beatIfSilent(beat) })
			}
		}
	})
	return func() {
		cancel()
		beating.Wait()
	}
}

func (r *response) beatIfSilent(beat func()) {
	if !r.ended && time.Since(r.heard) >= longestSilence {
		beat()
	}
}

// comment is the sign of life for a stream that has no event to spare.
func (r *response) comment() {
	_ = r.stream([]byte(": waiting\n\n")) // the client went away
}
