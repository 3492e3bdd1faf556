package engine

import (
	"cmp"
	"context"
	"net/url"
	"slices"
)

// slot is what /slots says of one.
type slot struct {
	ID   int  `json:"id"`
	Task int  `json:"id_task"` // the last that it was given; they are numbered as they come
	Busy bool `json:"is_processing"`
}

// slots wakes or loads the model, so it is only for when a call is about to be sent or is under way.
func (s *site) slots(ctx context.Context, model string) ([]slot, error) {
	var slots []slot
	err := s.call(ctx, s.upstream(model)+"/slots?model="+url.QueryEscape(model), nil, &slots)
	return slots, err
}

// stay returns the option that keeps an edited prompt on the slot which holds its cache, or nil.
//
// The engine sends a prompt to the slot that shares most with it, and restores from RAM the cache of one that
// another request displaced. Naming a slot turns that off, so it is done only where the engine would choose wrongly:
// after an edit, when little is shared, and when nobody else has used the engine since.
func (s *site) stay(ctx context.Context, call Call) Options {
	lastOwner := s.noteOwner(call.Owner)
	undisturbed := call.Owner != "" && call.Owner == lastOwner
	if !call.Edited || !undisturbed {
		return nil
	}
	slots, err := s.slots(ctx, call.Model)
	if err != nil || len(slots) < 2 {
		return nil
	}
	latest := slices.MaxFunc(slots, func(a, b slot) int { return cmp.Compare(a.Task, b.Task) })
	return Options{"id_slot": latest.ID}
}

// noteOwner notes whose call the engine gets, and returns whose it got last.
func (s *site) noteOwner(owner string) (last string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	last, s.owner = s.owner, owner
	return last
}
