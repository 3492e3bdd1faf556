package cli

import (
	"context"
	"time"

	"precis/internal/store"
)

// reindexWait is how long startup blocks on reindex. A small history is then up to date before the first request.
const reindexWait = 2 * time.Second

// reindex updates the search index and the totals that an older version stored. For a large history, it goes on in
// the background.
func (a *app) reindex(ctx context.Context, database *store.Store) error {
	outdated, err := database.Outdated(ctx)
	if err != nil {
		return err
	}
	done := make(chan struct{})
	a.onClose(func() { <-done })
	go func() {
		defer close(done)
		if outdated {
			a.updateIndex(ctx, database)
		}
		if err := database.Recount(ctx); ctx.Err() == nil {
			a.warn("correct the history's totals; the next start goes on with it", err)
		}
	}()
	select {
	case <-done:
	case <-time.After(reindexWait):
	}
	return nil
}

func (a *app) updateIndex(ctx context.Context, database *store.Store) {
	a.logger.Info("updating the search index")
	began := time.Now()
	if err := database.Reindex(ctx); err == nil {
		a.logger.Info("the search index is up to date", "took", time.Since(began).Round(time.Millisecond))
	} else if ctx.Err() == nil {
		a.warn("update the search index; the next start goes on with it", err)
	}
}
