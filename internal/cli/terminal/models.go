package terminal

import (
	"context"
	"encoding/json"
	"strings"

	"precis/internal/chat"
	"precis/internal/live/frame"
)

// modelRequest returns the request that changes to a model, or without a name the one that lists them.
func modelRequest(name string) *frame.Request {
	if name == "" {
		return &frame.Request{Type: frame.Models}
	}
	setup, _ := json.Marshal(map[string]string{"model": name}) // plain data
	return &frame.Request{Type: frame.Setup, Setup: setup}
}

// chooseModel sends a request about the chat's model, and says how that went.
func (c *Chat) chooseModel(ctx context.Context, request frame.Request) {
	result, err := c.call(ctx, request)
	var names []string
	switch {
	case err != nil:
		c.failed = true
		c.note("%v", err)
	case json.Unmarshal(result, &names) == nil:
		c.note("%s", strings.Join(names, "\n"))
	case request.Type == frame.Allow:
		c.note("── allowed ──")
	}
}

func (c *Chat) showError(f frame.Error) {
	c.note("%s", f.Text)
	if f.Code == chat.CodeNotAllowed {
		c.note("Type /allow and that address, or /model and another name.")
	}
}
