package agent

import (
	"context"
	"errors"
	"time"

	"precis/internal/chat"
	"precis/internal/live"
)

const (
	temporaryLife = 24 * time.Hour // from its last entry
	expiryPeriod  = time.Minute    // so one outlives its time by this at most
)

// Delete ends a conversation's work and removes it. It need not be open, or even readable.
func (a *Agent) Delete(ctx context.Context, id string) error {
	a.order(id, live.Order{Stop: true})
	return a.hub.Delete(ctx, id)
}

// expire deletes each temporary conversation and one-shot request when its time is up, until the agent is closed.
func (a *Agent) expire() {
	for {
		_ = a.shield(a.ctx, a.deleteExpired) // what fails is found again by the next look
		if !a.sleep(expiryPeriod) {
			return
		}
	}
}

func (a *Agent) deleteExpired(ctx context.Context) error {
	now := time.Now()
	ids, err := a.config.Store.Expired(ctx, now.Add(-temporaryLife), now.AddDate(0, 0, -chat.OneShotDays))
	for _, id := range ids {
		err = errors.Join(err, a.Delete(ctx, id))
	}
	return err
}
