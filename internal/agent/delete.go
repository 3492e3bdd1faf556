package agent

import (
	"context"
	"errors"
	"slices"
	"time"

	"precis/internal/chat"
	"precis/internal/live"
)

const (
	temporaryTTL = 24 * time.Hour // from its last entry
	expiryPeriod = time.Minute    // so one outlives its time by this at most
	retryPeriod  = time.Second    // between tries at a delete that is not finished

	slotTimeout = 3 * time.Second // how long a delete waits for a saved slot to go
	slotPoll    = 10 * time.Millisecond
)

// Delete ends the work of one or more conversations and removes them, with the sub-agents and side requests that are
// listed under them alone. They need not be open, or even readable. It fails with not_found if none of them is there.
//
// If it cannot finish, its error is an ErrUnfinished, and the agent goes on trying. It may be asked again meanwhile.
func (a *Agent) Delete(ctx context.Context, ids ...string) error {
	chosen, err := a.config.Store.Conversations(ctx, ids)
	if err != nil {
		return err
	}
	family, err := a.config.Store.Family(ctx, chosen...)
	if err != nil {
		return err
	}
	hidden, err := a.config.Store.Hidden(ctx)
	if err != nil {
		return err
	}
	there := family.Own
	for _, c := range chosen {
		there = append(there, c.ID)
	}
	// One that was late is known even if it has been finished since, so that its asker hears of the success.
	begun := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return !a.failed.has(id) && !slices.Contains(hidden, id)
	})
	if len(there)+len(begun) == 0 {
		_, err := a.config.Store.Conversation(ctx, ids[0]) // which words it
		return err
	}
	// Not ctx: a page that is closed does not leave the work half done.
	if err := a.remove(a.ctx, there, begun); err != nil {
		return err
	}
	a.failed.forget(ids)
	return nil
}

// remove deletes the conversations that are there, and goes on with those whose delete has begun.
func (a *Agent) remove(ctx context.Context, there, begun []string) error {
	for _, id := range there {
		a.order(id, live.Order{Stop: true})
	}
	if len(there) > 0 {
		tell, err := a.hub.Hide(ctx, there...)
		if err != nil {
			return a.failed.record(there, failedDelete{reason: notBegun(err), visible: true})
		}
		defer tell() // last, so that a page which then leaves for the history finds the outcome there
	}
	all := slices.Concat(there, begun)
	if err := errors.Join(a.dropSlots(ctx, all), a.config.Store.Purge(ctx, all...)); err != nil {
		return a.failed.record(all, failedDelete{reason: notFinished(err)})
	}
	a.failed.finish(all)
	return nil
}

// dropSlots waits for the saved slots of hidden conversations to go.
func (a *Agent) dropSlots(ctx context.Context, ids []string) error {
	keeper := a.config.Builder.Slots
	if keeper == nil {
		return nil
	}
	for _, id := range ids {
		keeper.Forget(id)
	}
	deadline := time.Now().Add(slotTimeout)
	for slices.ContainsFunc(ids, keeper.Holds) {
		if time.Now().After(deadline) || ctx.Err() != nil {
			return errSlotRemains
		}
		time.Sleep(slotPoll)
	}
	return nil
}

// deleteLoop finishes the deletes that are not, and deletes each temporary conversation and one-shot request when its
// time is up, until the agent is closed.
func (a *Agent) deleteLoop() {
	for !a.closed() {
		_ = a.recoverPanic(a.ctx, a.deleteDue) // what fails is found again by the next look
		if a.Unfinished() == "" {
			select {
			case <-a.ctx.Done():
			case <-time.After(expiryPeriod - retryPeriod):
			case <-a.failed.added:
			}
		}
		a.sleep(retryPeriod)
	}
}

func (a *Agent) deleteDue(ctx context.Context) error {
	now := time.Now()
	// Each delete reads the whole database, so the one-shot requests of an hour go together.
	oneShots := now.AddDate(0, 0, -chat.OneShotDays).Truncate(time.Hour)
	expired, err := a.config.Store.Expired(ctx, now.Add(-temporaryTTL), oneShots)
	if err != nil {
		return err
	}
	hidden, err := a.config.Store.Hidden(ctx)
	if err != nil {
		return err
	}
	visible, begun := a.failed.unfinished()
	if len(expired)+len(hidden)+len(visible)+len(begun) == 0 {
		return nil
	}
	return a.remove(ctx, union(expired, visible), union(hidden, begun))
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
