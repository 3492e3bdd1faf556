// Package slots keeps conversations' caches on the engine's disk, so that a restart does not have them read again.
// It is all optional: whatever fails here only costs a reading.
package slots

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/store"
)

const (
	// mostWaiting bounds the saves that wait. The engine will have dropped an older one's cache.
	mostWaiting = 8
	// busyWait is the pause before work that gave way to a request is tried again.
	busyWait = time.Second
	// sweepPeriod is how often files are looked for that could not be removed at once.
	sweepPeriod = time.Minute
	// closeWait is how long the last saves may delay the program's end.
	closeWait = 10 * time.Second
)

// Keeper saves, restores and removes slots. It is safe for concurrent use.
type Keeper struct {
	store   *store.Store
	engines *engine.Pool
	budget  int64 // bytes, for all files together
	logger  *slog.Logger

	wake chan struct{}
	stop context.CancelFunc
	done chan struct{}

	oversized map[string]engine.Saved // by weights: a file that was over the budget by itself; the worker's alone

	mu       sync.Mutex
	records  map[string]record // by conversation; only the worker changes them
	damaged  map[string]bool   // those that failed to be written or restored
	waiting  []Wish            // oldest first
	sweepDue time.Time
}

// Wish is a conversation whose slot is to be saved, unless another wish replaces this one first.
type Wish struct {
	ID    string
	Model chat.Model
	Due   time.Time
	// Next returns two ways in which the conversation may go on. What their prompts start with is saved.
	Next func() (engine.Request, []chat.Message)
}

// Start returns a keeper, which must be closed. With a budget of 0 it only removes what was saved before.
func Start(
	ctx context.Context, database *store.Store, engines *engine.Pool, budget int64, logger *slog.Logger,
) (*Keeper, error) {
	k := &Keeper{
		store: database, engines: engines, budget: budget, logger: logger,
		wake: make(chan struct{}, 1), done: make(chan struct{}),
		damaged: map[string]bool{}, oversized: map[string]engine.Saved{},
	}
	if err := k.load(ctx); err != nil {
		return nil, err
	}
	ctx, k.stop = context.WithCancel(context.WithoutCancel(ctx))
	go k.work(ctx)
	return k, nil
}

// Close makes the saves that still wait, the newest first. The engine and the store must still be there.
func (k *Keeper) Close() {
	k.stop()
	<-k.done
	ctx, cancel := context.WithTimeout(context.Background(), closeWait)
	defer cancel()
	k.mu.Lock()
	waiting := slices.Clone(k.waiting)
	k.mu.Unlock()
	for _, wish := range slices.Backward(waiting) {
		k.warn("save a slot", k.insist(ctx, wish))
	}
}

// insist saves a slot as soon as the engine is idle. It may still be warming a cache.
func (k *Keeper) insist(ctx context.Context, wish Wish) error {
	const pause = 50 * time.Millisecond
	for {
		if err := k.save(ctx, wish); !errors.Is(err, engine.ErrYielded) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Want has a slot saved once its time has come and the engine is idle.
func (k *Keeper) Want(wish Wish) {
	if k.budget == 0 {
		return
	}
	k.change(func() {
		k.drop(wish.ID)
		k.waiting = append(k.waiting, wish)
		if len(k.waiting) > mostWaiting {
			k.waiting = slices.Delete(k.waiting, 0, 1)
		}
	})
}

// Cancel drops the wish for a conversation that has gone on.
func (k *Keeper) Cancel(id string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.drop(id)
}

// Forget removes the slot of a conversation that has been deleted.
func (k *Keeper) Forget(id string) {
	k.change(func() {
		k.drop(id)
		k.sweepDue = time.Time{}
	})
}

// Holds reports whether a conversation has a file that can be removed: its folder is known, or its engine is in use.
func (k *Keeper) Holds(id string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	r, saved := k.records[id]
	savedIt := func(client *engine.Client) bool { return client.URL == r.Engine }
	return saved && (r.Folder != "" || slices.ContainsFunc(k.engines.Clients, savedIt))
}

// Restore has a conversation's slot put back, if one was saved with this model and is whole.
func (k *Keeper) Restore(id string, model chat.Model, restore engine.Restorer) {
	k.mu.Lock()
	saved := k.records[id]
	usable := saved.Tokens > 0 && !k.damaged[id]
	k.mu.Unlock()
	if !usable || saved.Engine != k.engines.For(id).URL || saved.Weights != weightsOf(model) {
		return
	}
	if saved.intact(id) && restore(fileName(id), saved.Saved) {
		return
	}
	k.logger.Warn("a saved slot is missing or damaged, so its prompt is read again", "conversation", id)
	k.change(func() {
		k.damaged[id] = true
		k.sweepDue = time.Time{}
	})
}

// change runs edit under the lock, and has the worker look again.
func (k *Keeper) change(edit func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	edit()
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// drop needs the lock.
func (k *Keeper) drop(id string) {
	k.waiting = slices.DeleteFunc(k.waiting, func(w Wish) bool { return w.ID == id })
}

func (k *Keeper) snapshot() map[string]record {
	k.mu.Lock()
	defer k.mu.Unlock()
	return maps.Clone(k.records)
}

func (k *Keeper) warn(doing string, err error) {
	if err != nil {
		k.logger.Warn("could not "+doing, "error", err)
	}
}
