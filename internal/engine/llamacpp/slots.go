package llamacpp

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"precis/internal/engine/backend"
)

// slotStatus is one element of the response to GET /slots.
type slotStatus struct {
	ID   int  `json:"id"`
	Task int  `json:"id_task"` // its latest task; tasks are numbered in order of arrival
	Busy bool `json:"is_processing"`
}

// listSlots wakes or loads the model, so it is only for when a call is about to be sent or is under way.
func (s *Server) listSlots(ctx context.Context, model string) ([]slotStatus, error) {
	var slots []slotStatus
	err := s.conn.FetchJSON(ctx, s.conn.ModelPath(model, "/slots?model="+url.QueryEscape(model)), nil, &slots)
	return slots, err
}

// onSlot returns the option that sends a request to one slot.
func onSlot(id int) backend.Options { return backend.Options{"id_slot": id} }

// pinSlot returns the option that keeps an edited prompt on the slot which holds its cache, or nil.
//
// The engine sends a prompt to the slot with the longest common prefix, and restores from RAM a cache that another
// request evicted. Naming a slot turns both off, so it is done only where the engine would choose wrongly: after an
// edit, which leaves a short common prefix, and if no other conversation has used the engine since.
func (s *Server) pinSlot(ctx context.Context, call backend.Call) backend.Options {
	lastOwner := s.lastOwner.Swap(call.Owner)
	if !call.Edited || call.Owner == "" || lastOwner != call.Owner {
		return nil
	}
	slots, err := s.listSlots(ctx, call.Model)
	if err != nil || len(slots) < 2 {
		return nil
	}
	latest := slices.MaxFunc(slots, func(a, b slotStatus) int { return cmp.Compare(a.Task, b.Task) })
	return onSlot(latest.ID)
}

// pollSlots returns the Poll for one call. The engine counts as working if a slot is still at the task that it had at
// the previous poll, or if no slot is free to take the call. Short requests that come and go say nothing about a call
// that was sent long ago. The thread that computes also answers /slots, so an engine that hangs shows no slots.
func (s *Server) pollSlots(model string) backend.Poll {
	var before []slotStatus
	return func(ctx context.Context) (working, known bool) {
		now, err := s.listSlots(ctx, model)
		sameTask := slices.ContainsFunc(now, func(slot slotStatus) bool { return slot.Busy && slices.Contains(before, slot) })
		anyFree := slices.ContainsFunc(now, func(slot slotStatus) bool { return !slot.Busy })
		before = now
		return sameTask || len(now) > 0 && !anyFree, !backend.IsRejection(err) // it rejects /slots under --no-slots
	}
}
