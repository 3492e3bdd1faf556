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
	expiryPeriod = time.Minute    // between checks for expired conversations
	retryPeriod  = time.Second    // between retries of an unfinished delete

	slotTimeout = 3 * time.Second // how long a delete waits for a saved slot to go
	slotPoll    = 10 * time.Millisecond
)

// Delete stops and deletes one or more conversations, with the sub-agents and side requests that belong only to them.
// They need not be open, or even readable. It fails with not_found if none of them exists.
//
// A delete has two steps: the conversation is hidden, and then its saved slot and its rows are purged. If either fails,
// the error wraps ErrUnfinished and the agent retries in the background. Delete may be called again meanwhile.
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
	visible := family.Own
	for _, c := range chosen {
		visible = append(visible, c.ID)
	}
	// A failed delete is remembered after a retry has finished it, so that asking again succeeds and is not not_found.
	begun := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		return !a.failed.has(id) && !slices.Contains(hidden, id)
	})
	if len(visible)+len(begun) == 0 {
		_, err := a.config.Store.Conversation(ctx, ids[0]) // for its not_found error
		return err
	}
	// Not ctx, or closing the page would cancel the delete halfway.
	if err := a.remove(a.ctx, visible, begun); err != nil {
		return err
	}
	a.failed.forget(ids)
	return nil
}

// remove hides the visible conversations, and then purges them and those that were hidden already.
func (a *Agent) remove(ctx context.Context, visible, begun []string) error {
	for _, id := range visible {
		a.order(id, live.Order{Stop: true})
	}
	if len(visible) > 0 {
		notify, err := a.hub.Hide(ctx, visible...)
		if err != nil {
			return a.failed.record(visible, failedDelete{reason: notBegun(err), visible: true})
		}
		defer notify() // last, so that a page which then leaves for the history finds the outcome there
	}
	all := slices.Concat(visible, begun)
	if err := a.erase(ctx, all); err != nil {
		return a.failed.record(append(all, anyQuotation), failedDelete{reason: notFinished(err)})
	}
	a.failed.finish(all)
	a.failed.forget([]string{anyQuotation})
	return nil
}

// erase removes hidden conversations, and the quotations that others may no longer have, from memory and from the disk.
func (a *Agent) erase(ctx context.Context, hidden []string) error {
	unquoted, err := a.config.Store.Unquote(ctx)
	if err != nil || len(hidden)+len(unquoted) == 0 {
		return err
	}
	saved := slices.Clone(hidden)
	for _, r := range unquoted {
		a.hub.Unquoted(ctx, r.Conversation)
		saved = append(saved, r.Conversation)
	}
	if err := errors.Join(a.dropSlots(ctx, saved), a.config.Store.Purge(ctx, hidden...)); err != nil {
		return err
	}
	return a.config.Store.Erased(ctx, unquoted)
}

// dropSlots deletes the saved slots of conversations, and waits until they are gone.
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

// deleteLoop retries unfinished deletes, checks new quotations, and deletes temporary conversations and one-shot
// requests as they expire, until the agent is closed.
func (a *Agent) deleteLoop() {
	for !a.closed() {
		_ = a.recoverPanic(a.ctx, a.deleteDue) // a failure is retried in the next round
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
	return a.remove(ctx, union(expired, visible), union(hidden, begun))
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
