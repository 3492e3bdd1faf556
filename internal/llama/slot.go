package llama

import (
	"context"
	"net/url"
)

// slot returns the option that keeps an edited prompt on the slot which holds its cache, or nil.
//
// The engine sends a prompt to the slot that shares most with it, and restores from RAM the cache of one that
// another request displaced. Naming a slot turns that off, so it is done only where the engine would choose wrongly:
// after an edit, when little is shared, and when nobody else has used the engine since.
func (c *Client) slot(ctx context.Context, call Call) Options {
	c.mu.Lock()
	undisturbed := call.Owner != "" && call.Owner == c.owner
	c.owner = call.Owner
	c.mu.Unlock()
	var slots []struct {
		ID   int `json:"id"`
		Task int `json:"id_task"`
	}
	if !call.Edited || !undisturbed || c.call(ctx, "/slots?model="+url.QueryEscape(call.Model), nil, &slots) != nil || len(slots) < 2 {
		return nil
	}
	last := slots[0]
	for _, slot := range slots {
		if slot.Task > last.Task {
			last = slot
		}
	}
	return Options{"id_slot": last.ID}
}
