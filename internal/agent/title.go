package agent

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/turn"
)

const titlePrompt = "[Note from the chat program, not from the user] " +
	"Give this conversation a title of at most six words, in the user's language. Reply with the title only."

const (
	titleDelay        = time.Second    // so that it does not delay a client's next message
	titleWords        = 10             // in the longest answer that is taken for a title
	titleTokens       = 3 * titleWords // enough for those words in any language
	maxEntriesToTitle = 12             // a longer conversation keeps its first words as its title
	maxTitleLength    = 200            // characters in any title
)

// titleSoon asks the model for the title of a new conversation while the user reads. If the engine is busy, a later
// turn tries again. Only a worker may call it, so that Close waits for its goroutine.
func (a *Agent) titleSoon(c *live.Conversation, job turn.Job, built turn.Prompt) {
	length := len(c.Log())
	if !a.config.Titles || length > maxEntriesToTitle {
		return
	}
	c.Hold()
	a.running.Go(func() {
		defer c.Release()
		if a.sleep(titleDelay) && len(c.Log()) == length {
			name := func(ctx context.Context) error { return a.generateTitle(ctx, c, job, built) }
			_ = a.recoverPanic(a.ctx, name) // on failure, the first words stay the title
		}
	})
}

func (a *Agent) generateTitle(ctx context.Context, c *live.Conversation, job turn.Job, built turn.Prompt) error {
	about, err := a.config.Store.Conversation(ctx, c.ID)
	if err != nil || about.Named {
		return err
	}
	reply, err := a.config.Builder.AskSideQuestion(ctx, job, built, titlePrompt, titleTokens)
	if err != nil {
		return err
	}
	title := titleIn(reply)
	if title == "" {
		return nil
	}
	return a.rename(ctx, c, title, false)
}

// titleIn returns the title in a reply, without the quotation marks or Markdown around it, or "" if it has none.
func titleIn(reply chat.Message) string {
	title := strings.TrimPrefix(strings.TrimSpace(reply.Text), "Title:")
	title = strings.Trim(title, "\"'“”«»*#. ")
	if reply.Ending != "" || len(strings.Fields(title)) > titleWords {
		return ""
	}
	return title
}

// Rename gives c the user's title, and tells its listeners.
func (a *Agent) Rename(ctx context.Context, c *live.Conversation, title string) error {
	if utf8.RuneCountInString(chat.OneLine(title)) > maxTitleLength {
		return chat.Errorf(chat.CodeTooLarge, "A title may have %d characters. Shorten it.", maxTitleLength)
	}
	return a.rename(ctx, c, title, true)
}

func (a *Agent) rename(ctx context.Context, c *live.Conversation, title string, byUser bool) error {
	title = chat.Line(title, maxTitleLength)
	if title == "" {
		return chat.Errorf(chat.CodeBadRequest, "The title is empty. Type one.")
	}
	if err := a.config.Store.Rename(ctx, c.ID, title, byUser); err != nil {
		return err
	}
	about, err := a.config.Store.Conversation(ctx, c.ID) // the model's title does not replace the user's
	if err != nil {
		return err
	}
	c.Publish(live.Event{Title: about.Title})
	return nil
}
