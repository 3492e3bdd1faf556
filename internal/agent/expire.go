package agent

import (
	"context"
	"time"

	"precis/internal/live"
)

const (
	temporaryLife = 24 * time.Hour // from its last entry
	expiryPeriod  = time.Minute
)

// Expire deletes each temporary conversation when its time is up, until ctx ends.
func (a *Agent) Expire(ctx context.Context, hub *live.Hub) {
	for ctx.Err() == nil {
		ids, _ := hub.Store.Expired(ctx, time.Now().Add(-temporaryLife)) // what fails here is found again by the next look
		for _, id := range ids {
			if c, err := hub.Open(ctx, id); err == nil {
				_ = a.Delete(ctx, c)
				c.Release()
			}
		}
		select {
		case <-ctx.Done():
		case <-time.After(expiryPeriod):
		}
	}
}
