package terminal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"precis/internal/chat"
	"precis/internal/live/frame"
	"precis/internal/text/plain"
)

// ChangeProjects has the server carry out requests about projects, and then lists those.
func (c *Chat) ChangeProjects(ctx context.Context, requests []frame.Request) error {
	if err := c.dial(ctx); err != nil {
		return err
	}
	defer func() { _ = c.conn.CloseNow() }()
	for _, request := range requests {
		if _, err := c.call(ctx, request); err != nil {
			return err
		}
	}
	data, err := c.call(ctx, frame.Request{Type: frame.Projects})
	if err != nil {
		return err
	}
	var projects []struct {
		Name          string
		Conversations int
	}
	if err := json.Unmarshal(data, &projects); err != nil {
		return fmt.Errorf("the server's list of projects cannot be read: %w", err)
	}
	for _, p := range projects {
		c.print(p.Name + " (" + chat.Plural(p.Conversations, "conversation") + ")\n")
	}
	return nil
}

// call sends a request that starts no turn, shows what comes meanwhile, and returns the data of its result, if any.
func (c *Chat) call(ctx context.Context, request frame.Request) (json.RawMessage, error) {
	request.Key = "call"
	if err := c.send(ctx, request); err != nil {
		return nil, err
	}
	for f := range c.frames {
		switch f := f.(type) {
		case frame.Error:
			if f.Key == request.Key {
				return nil, errors.New(plain.Harmless(f.Text))
			}
			c.showError(f)
		case frame.Result:
			return f.Data, nil
		case frame.Done:
			return nil, nil
		default:
			c.show(f)
		}
	}
	return nil, errDisconnected
}

// move moves the open conversation, and says how that went.
func (c *Chat) move(ctx context.Context, request frame.Request) {
	if request.Project == "" {
		c.note("Name the project, as in /project General.")
		return
	}
	if _, err := c.call(ctx, request); err != nil {
		c.note("%v", err)
		return
	}
	c.note("── moved to %s ──", request.Project)
}

// showRemembered says which chats a recall has quoted.
func (c *Chat) showRemembered(passages []chat.Passage, titles map[string]string) {
	const titleLength = 50 // characters
	shown := map[string]bool{}
	for _, p := range passages {
		if from := p.Source; !shown[from.Conversation] {
			shown[from.Conversation] = true
			c.note("── remembered from “%s”, %s (%s) ──",
				chat.Line(titles[from.Conversation], titleLength), from.At.Local().Format(time.DateOnly), from.Conversation)
		}
	}
}
