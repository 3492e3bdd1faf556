package agent

import (
	"context"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/prompt"
)

const (
	titlePrompt = "[Note from the chat program, not from the user] Give this conversation a title of at most six words, in the user's language. Reply with the title only."
	titleDelay  = time.Second // so that a client which comes straight back is not slowed
	titleWords  = 10          // in the longest answer that is taken for a title
	titleUntil  = 12          // entries, after which a conversation keeps its first words
)

// name has the model title a young conversation while the user reads. If the engine is busy, a later turn tries again.
func (w *worker) name(built prompt.Prompt) {
	c, job, seq := w.c, w.Job(w.c), len(w.c.Log())
	if !w.Titles || seq > titleUntil {
		return
	}
	c.Hold()
	time.AfterFunc(titleDelay, func() {
		defer c.Release()
		ctx := context.Background()
		if about, err := c.About(ctx); err != nil || about.Named || len(c.Log()) != seq {
			return
		}
		reply, err := w.Builder.Aside(ctx, job, built, titlePrompt, 3*titleWords)
		title := strings.Trim(strings.TrimPrefix(strings.TrimSpace(reply.Text), "Title:"), "\"'“”«»*#. ")
		if words := len(strings.Fields(title)); err == nil && reply.Ending == "" && words > 0 && words <= titleWords {
			_ = w.Rename(ctx, c, title, false) // its first words will do
		}
	})
}

// Rename sets c's title, and tells its listeners.
func (a *Agent) Rename(ctx context.Context, c *live.Conversation, title string, byUser bool) error {
	const longest = 200
	if title = chat.Line(title, longest); title == "" {
		return chat.Errorf(chat.CodeBadRequest, "The title is empty. Type one.")
	}
	if err := c.Store().Rename(ctx, c.ID, title, byUser); err != nil {
		return err
	}
	about, err := c.About(ctx)
	if err == nil {
		c.Publish(live.Event{Title: about.Title})
	}
	return err
}
