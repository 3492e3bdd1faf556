package slots

import (
	"context"
	"errors"
	"slices"
	"time"

	"precis/internal/engine"
)

// work does all that writes or removes a file, one thing at a time, until ctx ends.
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
		return k.sweepOrWait, 0
	}
	for _, wish := range k.waiting {
		wait = min(wait, time.Until(wish.Due))
		if wait <= 0 {
			k.drop(wish.ID)
			return func(ctx context.Context) { k.saveOrWait(ctx, wish) }, 0
		}
	}
	return nil, wait
}

func (k *Keeper) sweepOrWait(ctx context.Context) {
	if errors.Is(k.sweep(ctx), engine.ErrYielded) { // any other failure is met again by the next sweep
		k.change(func() { k.sweepDue = time.Now().Add(busyWait) })
	}
}

func (k *Keeper) saveOrWait(ctx context.Context, wish Wish) {
	err := k.save(ctx, wish)
	if !errors.Is(err, engine.ErrYielded) && ctx.Err() == nil {
		k.warn("save a slot", err)
		return
	}
	wish.Due = time.Now().Add(busyWait)
	k.change(func() {
		replaced := slices.ContainsFunc(k.waiting, func(w Wish) bool { return w.ID == wish.ID })
		if !replaced && len(k.waiting) < mostWaiting {
			k.waiting = slices.Insert(k.waiting, 0, wish)
		}
	})
}
