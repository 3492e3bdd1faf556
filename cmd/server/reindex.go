package main

import (
	"context"
	"time"

	"precis/internal/store"
)

// reindexWait is how long a start waits for the search index, so that a small history is never seen without it.
const reindexWait = 2 * time.Second

// reindex brings the search index of an older format up to date. A large one is finished while the server runs.
func (a *app) reindex(ctx context.Context, database *store.Store) error {
	outdated, err := database.Outdated(ctx)
	if err != nil || !outdated {
		return err
	}
	done := make(chan struct{})
	a.onClose(func() { <-done })
	go func() {
		defer close(done)
		a.logger.Info("updating the search index")
		began := time.Now()
		if err := database.Reindex(ctx); err == nil {
			a.logger.Info("the search index is up to date", "took", time.Since(began).Round(time.Millisecond))
		} else if ctx.Err() == nil {
			a.warn("update the search index; the next start goes on with it", err)
		}
	}()
	select {
	case <-done:
	case <-time.After(reindexWait):
	}
	return nil
}
