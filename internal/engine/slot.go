package engine

import (
	"context"
	"net/url"
	"slices"
)

// slot is what /slots says of one.
type slot struct {
	ID   int  `json:"id"`
	Task int  `json:"id_task"`
	Busy bool `json:"is_processing"`
}

func (c *Client) slots(ctx context.Context, model string) (slots []slot, err error) {
	err = c.call(ctx, "/slots?model="+url.QueryEscape(model), nil, &slots)
	return slots, err
}

// stay returns the option that keeps an edited prompt on the slot which holds its cache, or nil.
//
// The engine sends a prompt to the slot that shares most with it, and restores from RAM the cache of one that
// another request displaced. Naming a slot turns that off, so it is done only where the engine would choose wrongly:
// after an edit, when little is shared, and when nobody else has used the engine since.
func (c *Client) stay(ctx context.Context, call Call) Options {
	c.mu.Lock()
	undisturbed := call.Owner != "" && call.Owner == c.owner
	c.owner = call.Owner
	c.mu.Unlock()
	if !call.Edited || !undisturbed {
		return nil
	}
	slots, err := c.slots(ctx, call.Model)
	if err != nil || len(slots) < 2 {
		return nil
	}
	return Options{"id_slot": slices.MaxFunc(slots, func(a, b slot) int { return a.Task - b.Task }).ID}
}
