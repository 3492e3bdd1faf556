package transfer

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"precis/internal/chat"
	"precis/internal/memory"
	"precis/internal/store"
)

// Report says what came in, and what did not and why.
type Report struct {
	Imported []Imported `json:"imported"`
	Skipped  []Skipped  `json:"skipped"`
	LeftOut  LeftOut    `json:"left_out,omitempty"` // of all that came in, and of the archives and folders

	Project string `json:"-"` // if set, the name of the project that all goes to
}

// Imported is a conversation that came in, with the number of messages on its active branch.
type Imported struct {
	ID       string `json:"id"`
	Title    string `json:"title"`
	Messages int    `json:"messages"`

	Branched int     `json:"on_other_branches,omitempty"` // messages
	SubAgent bool    `json:"sub_agent,omitempty"`
	LeftOut  LeftOut `json:"left_out,omitempty"`
}

// Remarks says in words what there is to know beyond the title and the number of messages. It may be empty.
func (i Imported) Remarks() string {
	var remarks []string
	if i.SubAgent {
		remarks = append(remarks, "A sub-agent's work.")
	}
	if i.Branched > 0 {
		remarks = append(remarks, "On other branches: "+chat.Plural(i.Branched, "message")+".")
	}
	if i.LeftOut != nil {
		remarks = append(remarks, "Left out: "+i.LeftOut.String()+".")
	}
	return strings.Join(remarks, " ")
}

// Skipped is something that did not come in. It has the id of the conversation that is there already, if that is why.
type Skipped struct {
	Reason string `json:"reason"`
	ID     string `json:"id,omitempty"`
}

// NewReport returns an empty report.
func NewReport() *Report { return &Report{Imported: []Imported{}, Skipped: []Skipped{}} }

// Import stores the conversations of a file or a folder, each whole or not at all, and adds them to the report.
// A file that cannot be read is an error, and is in the report too.
func (r *Report) Import(ctx context.Context, s *store.Store, name string, file *os.File, progress io.Writer) error {
	unread := 0
	given := files{progress: progress, found: func(c *Conversation, skipped error) error {
		if skipped == nil {
			return r.store(ctx, s, name, c)
		}
		r.Skipped = append(r.Skipped, Skipped{Reason: name + ": " + skipped.Error()})
		unread++
		if unread > MaxSkipped {
			return fmt.Errorf("over %s of its items could not be read, so the rest was left; export it again",
				chat.Number(MaxSkipped))
		}
		return ctx.Err()
	}}
	if err := given.read(file); err != nil {
		err = fmt.Errorf("%s: %w", name, err)
		r.Skipped = append(r.Skipped, Skipped{Reason: err.Error()})
		return err
	}
	r.LeftOut.add(otherFile, given.others)
	return nil
}

func (r *Report) store(ctx context.Context, s *store.Store, name string, c *Conversation) error {
	project, err := r.projectFor(ctx, s, c)
	if err != nil {
		return err
	}
	c.ProjectID = project
	store.UpgradeMarks(c.Log)
	id, fresh, err := s.Import(ctx, c.Conversation, c.Origin, c.Log)
	switch {
	case err != nil:
	case fresh:
		err = memory.Sketch(ctx, s, id, c.Log)
	default:
		err = s.Relate(ctx, id, c.Tier, c.Session)
	}
	if err != nil {
		return err
	}
	about, err := s.Conversation(ctx, id)
	if err != nil {
		return err
	}
	if fresh {
		r.add(c, about)
		return nil
	}
	reason := fmt.Sprintf("%s: %q is already here", name, about.Title)
	if about.ProjectID != project && project != "" {
		reason += ", but not in that project; move it there"
	}
	r.Skipped = append(r.Skipped, Skipped{reason, id})
	return nil
}

func (r *Report) add(c *Conversation, stored chat.Conversation) {
	active := 0
	for _, e := range chat.Path(c.Log, len(c.Log)) {
		if e.Kind == chat.KindMessage {
			active++
		}
	}
	_, messages := c.Active()
	r.Imported = append(r.Imported, Imported{
		ID: stored.ID, Title: stored.Title, Messages: len(messages),
		Branched: stored.Messages - active, SubAgent: c.Tier == chat.SubAgent, LeftOut: c.LeftOut,
	})
	r.LeftOut.addAll(c.LeftOut)
}
