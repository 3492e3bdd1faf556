package engine

import (
	"context"
	"net/http"
	"strconv"

	"precis/internal/chat"
)

// Saved is the engine's account of a slot in a file.
type Saved struct {
	Tokens int   `json:"tokens"`
	Bytes  int64 `json:"bytes"`
}

// Restorer puts a saved slot back, and reports whether the file held what was expected of it.
type Restorer func(file string, expected Saved) bool

// SavesSlots reports whether the engine that runs a model was started with --slot-save-path.
func (c *Client) SavesSlots(ctx context.Context, model string) bool {
	s, err := c.locate()
	if err != nil || s.knownMaker() != LlamaServer && s.knownMaker() != LlamaSwap {
		return false
	}
	_, err = s.act(ctx, model, 0, "none", "")
	return refusedWith(err, http.StatusBadRequest) // one that cannot says so before it looks at the action
}

// SlotFolder returns the folder in which the engine saves slots, or "" if that is not known.
func (c *Client) SlotFolder() string {
	s, err := c.locate()
	if err != nil {
		return ""
	}
	return s.Folder
}

// SharedStart returns the tokens with which r's prompt starts whether or not it goes on as other does.
func (c *Client) SharedStart(ctx context.Context, r Request, other []chat.Message) ([]int32, error) {
	s, err := c.locate()
	if err != nil {
		return nil, err
	}
	prompt, err := s.tokens(ctx, r)
	if err != nil {
		return nil, err
	}
	return s.sharedStart(ctx, prompt, r, other)
}

// Save has an idle engine write the start of a prompt to a file. It reads those tokens first, which costs next to
// nothing if it has them cached, and leaves a slot with nothing after them: a model that needs checkpoints may not
// get any back from the file. Save gives way to any real request.
func (c *Client) Save(
	ctx context.Context, owner, model string, start []int32, file string,
) (saved Saved, err error) {
	err = c.whileIdle(ctx, func(ctx context.Context, s *site) error {
		s.noteOwner(owner)
		ahead, err := s.read(ctx, model, start, nil, func(int, int) {})
		if err != nil {
			return err
		}
		saved, err = s.act(context.WithoutCancel(ctx), model, ahead.slot, "save", file) // the engine cannot stop halfway
		return err
	})
	return saved, err
}

// Blank has an idle engine write an empty slot over a file, since it has no way to delete one.
func (c *Client) Blank(ctx context.Context, model, file string) error {
	return c.whileIdle(ctx, func(ctx context.Context, s *site) error {
		s.noteOwner("")
		slot, err := s.vacate(ctx, model)
		if err != nil {
			return err
		}
		_, err = s.act(context.WithoutCancel(ctx), model, slot, "save", file)
		return err
	})
}

// whileIdle runs work as a background call.
func (c *Client) whileIdle(ctx context.Context, work func(context.Context, *site) error) error {
	s, err := c.locate()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t := &ticket{size: alone, yield: cancel}
	if err := c.gate.enter(ctx, t, func(int) {}); err != nil {
		return err
	}
	defer c.gate.leave(t)
	err = work(ctx, s)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// vacate returns an empty slot. It lets the engine choose one for a prompt of one token, since the engine then moves
// what was there to its cache in RAM.
func (s *site) vacate(ctx context.Context, model string) (int, error) {
	ahead, err := s.read(ctx, model, []int32{0}, nil, func(int, int) {})
	if err != nil {
		return 0, err
	}
	_, err = s.act(ctx, model, ahead.slot, "erase", "")
	return ahead.slot, err
}

// restore brings back a call's saved slot, unless this run of the engine has served its owner already. It returns the
// options that send the call there, or nil. After a failure the prompt is simply read.
func (s *site) restore(ctx context.Context, call Call) (onSlot Options) {
	served, _ := s.served.ContainsOrAdd(call.Owner, struct{}{})
	if served || call.Restore == nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // the engine cannot stop halfway, and a file must not be blamed for that
	call.Restore(func(file string, expected Saved) bool {
		slot, err := s.vacate(ctx, call.Model)
		if err != nil {
			return true // nothing is known against the file
		}
		got, err := s.act(ctx, call.Model, slot, "restore", file)
		if err != nil || got != expected {
			_, _ = s.act(ctx, call.Model, slot, "erase", "") // if this fails too, the engine has gone
			return false
		}
		onSlot = Options{"id_slot": slot}
		return true
	})
	return onSlot
}

// act has the engine save, restore or erase a slot.
func (s *site) act(ctx context.Context, model string, slot int, action, file string) (Saved, error) {
	var answer struct {
		Saved    int   `json:"n_saved"`
		Restored int   `json:"n_restored"`
		Written  int64 `json:"n_written"`
		Read     int64 `json:"n_read"`
	}
	path := s.upstream(model) + "/slots/" + strconv.Itoa(slot) + "?action=" + action
	err := s.call(ctx, path, encode(Options{"model": model, "filename": file}), &answer)
	return Saved{Tokens: answer.Saved + answer.Restored, Bytes: answer.Written + answer.Read}, err
}

// noteRun forgets what the engine had cached if the model has been loaded anew, or sleeps.
func (s *site) noteRun(d description) {
	last, known := s.runs.Get(d.name)
	if known && last != d.props.Run || d.props.Sleeping {
		s.served.Purge()
		s.planted.Purge()
	}
	s.runs.Add(d.name, d.props.Run)
}
