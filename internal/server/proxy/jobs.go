package proxy

import (
	"context"
	"sync"
)

// jobs knows which jobs are under way, by key, so that others can wait for just the one that concerns them.
// The zero value is ready, and safe for concurrent use.
type jobs[K comparable] struct {
	running sync.Map // by key: a channel that closes when the job is over
}

// begin starts a job once no other has its key. The caller must call end.
func (j *jobs[K]) begin(ctx context.Context, key K) (end func(), err error) {
	done := make(chan struct{})
	for {
		if _, taken := j.running.LoadOrStore(key, done); !taken {
			return func() {
				j.running.Delete(key)
				close(done)
			}, nil
		}
		if _, err := j.wait(ctx, key); err != nil {
			return nil, err
		}
	}
}

// wait returns when the job with the key is over, and reports whether there was one.
func (j *jobs[K]) wait(ctx context.Context, key K) (waited bool, err error) {
	running, _ := j.running.Load(key)
	done, found := running.(chan struct{})
	if !found {
		return false, nil
	}
	select {
	case <-done:
		return true, nil
	case <-ctx.Done():
		return true, ctx.Err()
	}
}
