package engine

import (
	"context"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

// SavesSlots reports whether the engine can save a model's slots to files. The methods below need that.
func (c *Client) SavesSlots(ctx context.Context, model string) bool {
	saver, err := capability[backend.SlotSaver](c)
	return err == nil && saver.SavesSlots(ctx, model)
}

// SlotFolder returns the folder in which the engine saves slots, or "" if that is not known.
func (c *Client) SlotFolder() string {
	e, err := c.locate()
	if err != nil {
		return ""
	}
	return e.Folder
}

// CommonPrefix returns the tokens that r's prompt has in common with the prompt of r with other messages.
func (c *Client) CommonPrefix(ctx context.Context, r Request, other []chat.Message) ([]int32, error) {
	saver, err := capability[backend.SlotSaver](c)
	if err != nil {
		return nil, err
	}
	return saver.CommonPrefix(ctx, r, other)
}

// SaveSlot writes the cache of a prefix to a file. It fails with ErrYielded if the engine is or gets busy.
func (c *Client) SaveSlot(ctx context.Context, owner, model string, prefix []int32, file string) (Saved, error) {
	var saved Saved
	err := c.whileIdle(ctx, func(ctx context.Context, saver backend.SlotSaver) (err error) {
		saved, err = saver.SaveSlot(ctx, owner, model, prefix, file)
		return err
	})
	return saved, err
}

// EmptySlotFile overwrites a file with an empty slot. It fails with ErrYielded if the engine is or gets busy.
func (c *Client) EmptySlotFile(ctx context.Context, model, file string) error {
	return c.whileIdle(ctx, func(ctx context.Context, saver backend.SlotSaver) error {
		return saver.EmptySlotFile(ctx, model, file)
	})
}

// whileIdle runs work as a preemptible request that has the engine to itself.
func (c *Client) whileIdle(ctx context.Context, work func(context.Context, backend.SlotSaver) error) error {
	saver, err := capability[backend.SlotSaver](c)
	if err != nil {
		return err
	}
	ctx, release, err := c.queue.acquire(ctx, exclusive, true, nil)
	if err != nil {
		return err
	}
	defer release()
	err = work(ctx, saver)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
