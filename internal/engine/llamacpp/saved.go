package llamacpp

import (
	"context"
	"net/http"
	"strconv"

	"precis/internal/engine/backend"
)

// SavesSlots implements backend.SlotSaver. It reports whether the engine was started with --slot-save-path.
func (s *Server) SavesSlots(ctx context.Context, model string) bool {
	_, err := s.slotAction(ctx, model, 0, "none", "")
	return backend.StatusOf(err) == http.StatusBadRequest // without that flag, it gives 501 before it checks the action
}

// SaveSlot implements backend.SlotSaver. It prefills the prefix first, which is nearly free if that is cached, and
// leaves the slot with nothing after it. That matters to a model that needs checkpoints, since a file may restore none.
func (s *Server) SaveSlot(
	ctx context.Context, owner, model string, prefix []int32, file string,
) (backend.Saved, error) {
	s.lastOwner.Store(owner)
	result, err := s.prefill(ctx, model, prefix, nil, nil)
	if err != nil {
		return backend.Saved{}, err
	}
	return s.slotAction(context.WithoutCancel(ctx), model, result.slot, "save", file) // the engine cannot stop halfway
}

// EmptySlotFile implements backend.SlotSaver. The engine has no way to delete a file.
func (s *Server) EmptySlotFile(ctx context.Context, model, file string) error {
	s.lastOwner.Store("")
	slot, err := s.freeSlot(ctx, model)
	if err != nil {
		return err
	}
	_, err = s.slotAction(context.WithoutCancel(ctx), model, slot, "save", file)
	return err
}

// freeSlot empties a slot and returns it. It lets the engine choose the slot, by a prompt of one token, since the
// engine then moves what was there to its cache in RAM.
func (s *Server) freeSlot(ctx context.Context, model string) (int, error) {
	result, err := s.prefill(ctx, model, []int32{0}, nil, nil)
	if err != nil {
		return 0, err
	}
	_, err = s.slotAction(ctx, model, result.slot, "erase", "")
	return result.slot, err
}

// restoreSlot loads a call's saved slot, unless the engine has served the call's owner since it started. It returns the
// option that sends the call to that slot, or nil. A failure only costs a cache miss.
func (s *Server) restoreSlot(ctx context.Context, call backend.Call) (option backend.Options) {
	if failures := s.conn.Health.Failures(); s.failures.Swap(failures) != failures {
		s.served.Purge() // it may have restarted, which the props of older builds do not show
	}
	served, _ := s.served.ContainsOrAdd(call.Owner, struct{}{})
	if served || call.Restore == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // the engine cannot stop halfway, and the file would be taken for damaged
	call.Restore(func(file string, expected backend.Saved) bool {
		slot, err := s.freeSlot(ctx, call.Model)
		if err != nil {
			return true // the file was not tried
		}
		got, err := s.slotAction(ctx, call.Model, slot, "restore", file)
		if err != nil || got != expected {
			_, _ = s.slotAction(ctx, call.Model, slot, "erase", "") // if this fails too, the engine is down
			return false
		}
		option = onSlot(slot)
		return true
	})
	return option
}

// slotAction has the engine save, restore or erase a slot.
func (s *Server) slotAction(ctx context.Context, model string, slot int, action, file string) (backend.Saved, error) {
	var answer struct {
		Saved    int   `json:"n_saved"`
		Restored int   `json:"n_restored"`
		Written  int64 `json:"n_written"`
		Read     int64 `json:"n_read"`
	}
	err := s.post(ctx, model, "/slots/"+strconv.Itoa(slot)+"?action="+action, backend.Options{"filename": file}, &answer)
	return backend.Saved{Tokens: answer.Saved + answer.Restored, Bytes: answer.Written + answer.Read}, err
}
