// Package slots saves conversations' prompt caches to the engine's disk, so that they survive a restart.
// It is best effort: a failure here only costs a cache miss.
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
	// maxWaiting bounds the saves that wait. The engine will have evicted an older one's cache.
	maxWaiting = 8
	// retryDelay is the pause before preempted work is retried.
	retryDelay = time.Second
	// sweepPeriod is how often the removal of unwanted files is retried.
	sweepPeriod = time.Minute
	// closeTimeout is how long the last saves may delay shutdown.
	closeTimeout = 10 * time.Second
)

// Keeper saves, restores and removes slots. It is safe for concurrent use.
type Keeper struct {
	store   *store.Store
	engines *engine.Set
	budget  int64 // bytes, for all files together
	logger  *slog.Logger

	wake chan struct{}
	stop context.CancelFunc
	done chan struct{}

	oversized map[string]engine.Saved // by weights: a file that was over the budget by itself; only the worker uses it

	mu       sync.Mutex
	records  map[string]record // by conversation; only the worker changes them
	damaged  map[string]bool   // those that failed to be written or restored
	unwanted map[string]bool   // those that were forgotten, until a sweep has found them gone
	waiting  []SaveRequest     // oldest first
	sweepDue time.Time
}

// SaveRequest asks for a conversation's slot to be saved. A later one for the same conversation replaces it.
type SaveRequest struct {
	ID     string
	Engine *engine.Pool
	Model  chat.Model
	Due    time.Time
	// Next returns two possible continuations of the conversation. The common prefix of their prompts is saved.
	Next func() (engine.Request, []chat.Message)
}

// Start returns a keeper, which must be closed. With a budget of 0 it only removes what was saved before.
func Start(
	ctx context.Context, database *store.Store, engines *engine.Set, budget int64, logger *slog.Logger,
) (*Keeper, error) {
	k := &Keeper{
		store: database, engines: engines, budget: budget, logger: logger,
		wake: make(chan struct{}, 1), done: make(chan struct{}),
		damaged: map[string]bool{}, unwanted: map[string]bool{}, oversized: map[string]engine.Saved{},
	}
	if err := k.load(ctx); err != nil {
		return nil, err
	}
	ctx, k.stop = context.WithCancel(context.WithoutCancel(ctx))
	go k.work(ctx)
	return k, nil
}

// Close runs the pending saves, the newest first. The engine and the store must still be open.
func (k *Keeper) Close() {
	k.stop()
	<-k.done
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	k.mu.Lock()
	waiting := slices.Clone(k.waiting)
	k.mu.Unlock()
	for _, request := range slices.Backward(waiting) {
		k.warn("save a slot", k.saveWhenIdle(ctx, request))
	}
}

// saveWhenIdle saves a slot as soon as the engine is idle. It may still be warming a cache.
func (k *Keeper) saveWhenIdle(ctx context.Context, request SaveRequest) error {
	const pause = 50 * time.Millisecond
	for {
		if err := k.save(ctx, request); !errors.Is(err, engine.ErrYielded) {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Schedule has a slot saved once its time has come and the engine is idle.
func (k *Keeper) Schedule(request SaveRequest) {
	if k.budget == 0 {
		return
	}
	k.update(func() {
		k.drop(request.ID)
		k.waiting = append(k.waiting, request)
		if len(k.waiting) > maxWaiting {
			k.waiting = slices.Delete(k.waiting, 0, 1)
		}
	})
}

// Cancel drops the pending save of a conversation that has become active again.
func (k *Keeper) Cancel(id string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.drop(id)
}

// Forget removes the slot of a conversation that has been deleted, or has lost words that the slot may hold.
func (k *Keeper) Forget(id string) {
	k.update(func() {
		k.drop(id)
		k.unwanted[id] = true
		k.sweepDue = time.Time{}
	})
}

// Holds reports whether a conversation has a file that can be removed: its folder is known, or its engine is in use.
func (k *Keeper) Holds(id string) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	r, saved := k.records[id]
	savedIt := func(client *engine.Client) bool { return client.URL == r.Engine }
	return saved && (r.Folder != "" || slices.ContainsFunc(k.engines.Clients(), savedIt))
}

// Restore loads a conversation's slot, if one was saved with this model and is intact.
func (k *Keeper) Restore(id string, client *engine.Client, model chat.Model, restore engine.Restorer) {
	k.mu.Lock()
	saved := k.records[id]
	usable := saved.Tokens > 0 && !k.damaged[id] && !k.unwanted[id]
	k.mu.Unlock()
	if !usable || saved.Engine != client.URL || saved.Weights != weightsID(model) {
		return
	}
	if saved.intact(id) && restore(fileName(id), saved.Saved) {
		return
	}
	k.logger.Warn("a saved slot is missing or damaged, so its prompt is read again", "conversation", id)
	k.update(func() {
		k.damaged[id] = true
		k.sweepDue = time.Time{}
	})
}

// update runs edit under the lock, and wakes the worker.
func (k *Keeper) update(edit func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	edit()
	select {
	case k.wake <- struct{}{}:
	default:
	}
}

// drop removes a conversation's pending save. The caller holds the lock.
func (k *Keeper) drop(id string) {
	k.waiting = slices.DeleteFunc(k.waiting, func(w SaveRequest) bool { return w.ID == id })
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
