package engine

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// looks is how often within the time of a stall an engine is asked what it does.
	looks = 5
	// blindStalls is how many stalls' time a whole answer may take from an engine that cannot be asked.
	blindStalls = 12
)

// startWatch runs watch until stop is called, which waits for it to end.
func (s *site) startWatch(ctx context.Context, model string, alive func()) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { s.watch(ctx, model, alive) })
	return func() {
		cancel()
		watching.Wait()
	}
}

// watch calls alive whenever the engine may well be working on a call, until ctx ends. It is for an answer that comes
// whole, where silence alone is no sign of trouble: reading a long prompt may take an hour.
// The loop that answers /slots is the one that computes, so an engine that hangs shows no slots.
func (s *site) watch(ctx context.Context, model string, alive func()) {
	stall := s.client.stall()
	ticker := time.NewTicker(max(stall/looks, time.Millisecond))
	defer ticker.Stop()
	trustEnds := time.Now().Add((blindStalls - 1) * stall) // the last stall passes after that
	var before []slot
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, blind := s.look(ctx, model)
		trusted := blind && time.Now().Before(trustEnds)
		if trusted || occupied(before, now) {
			alive()
		}
		before = now
	}
}

// look returns the slots, or reports that this engine does not show any.
func (s *site) look(ctx context.Context, model string) (slots []slot, blind bool) {
	if _, isOther := s.other(model); isOther {
		return nil, true
	}
	slots, err := s.slots(ctx, model)
	return slots, Rejected(err) // as with --no-slots
}

// occupied reports whether a slot is still at the task that it had before, or none is free to take a call up.
// Other requests that come and go say nothing of one that was sent long ago.
func occupied(before, now []slot) bool {
	lasting := slices.ContainsFunc(now, func(s slot) bool { return s.Busy && slices.Contains(before, s) })
	free := slices.ContainsFunc(now, func(s slot) bool { return !s.Busy })
	full := len(now) > 0 && !free
	return lasting || full
}
