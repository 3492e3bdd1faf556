package transcript

import (
	"context"
	"fmt"
	"io"
	"os"

	"precis/internal/chat"
	"precis/internal/store"
)

// Report says what came in, and what did not and why.
type Report struct {
	Imported []Imported `json:"imported"`
	Skipped  []Skipped  `json:"skipped"`
}

// Imported is a conversation that came in, with the number of messages on its active branch.
type Imported struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Messages int    `json:"messages"`
}

// Skipped is something that did not come in. It has the id of the conversation that is there already, if that is why.
type Skipped struct {
	Reason string `json:"reason"`
	ID     string `json:"id,omitempty"`
}

// NewReport returns an empty report.
func NewReport() *Report { return &Report{[]Imported{}, []Skipped{}} }

// Import stores the conversations of a file, each whole or not at all, and adds them to the report.
// A file that cannot be read is an error, and is in the report too.
func (r *Report) Import(ctx context.Context, s *store.Store, name string, file *os.File, progress io.Writer) error {
	unread := 0
	err := ReadFile(file, progress, func(c *Conversation, skipped error) error {
		if skipped != nil {
			r.Skipped = append(r.Skipped, Skipped{Reason: name + ": " + skipped.Error()})
			unread++
			if unread > MaxSkipped {
				return fmt.Errorf("over %s of its items could not be read, so the rest was left; export it again",
					chat.Number(MaxSkipped))
			}
			return ctx.Err()
		}
		id, fresh, err := s.Import(ctx, c.Conversation, c.Origin, c.Log)
		if err != nil {
			return err
		}
		about, err := s.Conversation(ctx, id)
		if _, messages := c.Active(); fresh {
			r.Imported = append(r.Imported, Imported{id, about.Title, len(messages)})
		} else {
			r.Skipped = append(r.Skipped, Skipped{fmt.Sprintf("%s: %q is already here", name, about.Title), id})
		}
		return err
	})
	if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
		r.Skipped = append(r.Skipped, Skipped{Reason: err.Error()})
	}
	return err
}
