package slots

import (
	"context"
	"errors"
	"slices"
	"time"

	"precis/internal/engine"
)

// work is the worker: it does all writing and removing of files, one task at a time, until ctx ends.
func (k *Keeper) work(ctx context.Context) {
	defer close(k.done)
	for ctx.Err() == nil {
		task, wait := k.next()
		if task != nil {
			task(ctx)
			continue
		}
		select {
		case <-ctx.Done():
		case <-k.wake:
		case <-time.After(wait):
		}
	}
}

// next takes a task that is due, or else says how long it is until one will be.
func (k *Keeper) next() (task func(context.Context), wait time.Duration) {
	k.mu.Lock()
	defer k.mu.Unlock()
	wait = time.Until(k.sweepDue)
	if wait <= 0 {
		k.sweepDue = time.Now().Add(sweepPeriod)
		return k.sweepOrRetry, 0
	}
	for _, request := range k.waiting {
		wait = min(wait, time.Until(request.Due))
		if wait <= 0 {
			k.drop(request.ID)
			return func(ctx context.Context) { k.saveOrRetry(ctx, request) }, 0
		}
	}
	return nil, wait
}

func (k *Keeper) sweepOrRetry(ctx context.Context) {
	if errors.Is(k.sweep(ctx), engine.ErrYielded) { // the next periodic sweep retries any other failure
		k.update(func() { k.sweepDue = time.Now().Add(retryDelay) })
	}
}

func (k *Keeper) saveOrRetry(ctx context.Context, request SaveRequest) {
	err := k.save(ctx, request)
	if !errors.Is(err, engine.ErrYielded) && ctx.Err() == nil {
		k.warn("save a slot", err)
		return
	}
	request.Due = time.Now().Add(retryDelay)
	k.update(func() {
		replaced := slices.ContainsFunc(k.waiting, func(w SaveRequest) bool { return w.ID == request.ID })
		if !replaced && len(k.waiting) < maxWaiting {
			k.waiting = slices.Insert(k.waiting, 0, request)
		}
	})
}
