package engine

import (
	"context"
	"slices"
	"time"
)

const (
	// looks is how often within the time of a stall an engine is asked what it does.
	looks = 5
	// blindStalls is how many stalls' time a whole answer may take from an engine that cannot be asked.
	blindStalls = 12
)

// watch calls alive whenever the engine may well be working on a call, until ctx ends. It is for an answer that comes
// whole, where silence alone is no sign of trouble: reading a long prompt may take an hour.
// The loop that answers /slots is the one that computes, so an engine that hangs shows no slots.
func (c *Client) watch(ctx context.Context, model string, alive func()) {
	ticker := time.NewTicker(max(c.stall()/looks, time.Millisecond))
	defer ticker.Stop()
	trusted := time.Now().Add((blindStalls - 1) * c.stall())
	var before, now []slot
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		_, blind := c.known(model)
		if !blind {
			var err error
			now, err = c.slots(ctx, model)
			blind = Rejected(err) // as with --no-slots
		}
		if blind && time.Now().Before(trusted) || occupied(before, now) {
			alive()
		}
		before = now
	}
}

// occupied reports whether a slot is still at the task that it had before, or none is free to take a call up.
// Other requests that come and go say nothing of one that was sent long ago.
func occupied(before, now []slot) bool {
	lasting := slices.ContainsFunc(now, func(s slot) bool { return s.Busy && slices.Contains(before, s) })
	return lasting || len(now) > 0 && !slices.ContainsFunc(now, func(s slot) bool { return !s.Busy })
}
