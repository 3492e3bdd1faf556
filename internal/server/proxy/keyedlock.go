package proxy

import (
	"context"
	"sync"
)

// keyedLock is a mutex for each key. The zero value is ready, and safe for concurrent use.
type keyedLock[K comparable] struct {
	held sync.Map // by key: a channel that is closed on unlock
}

// lock waits until the key is free, and takes it. Unless it fails, the caller must call unlock.
func (l *keyedLock[K]) lock(ctx context.Context, key K) (unlock func(), err error) {
	done := make(chan struct{})
	for {
		if _, taken := l.held.LoadOrStore(key, done); !taken {
			return func() {
				l.held.Delete(key)
				close(done)
			}, nil
		}
		if _, err := l.wait(ctx, key); err != nil {
			return nil, err
		}
	}
}

// wait returns when the key's present holder has unlocked it, and reports whether there was one.
func (l *keyedLock[K]) wait(ctx context.Context, key K) (waited bool, err error) {
	held, _ := l.held.Load(key)
	done, found := held.(chan struct{})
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
