package agent

import (
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/internal/turn"
)

// Place says where a request goes. The zero value is the end of the active branch.
type Place struct {
	Branch int   // an entry of the branch that the user is reading
	Edits  int   // if set, the request replaces the one with this number, on a new branch
	Drop   []int // the attachments of the replaced request that are left out
}

// IsEnd reports whether p is the end of the active branch, whatever the log holds.
func (p Place) IsEnd() bool { return p.Branch == 0 && p.Edits == 0 }

// Check returns an error if log has no such place.
func (p Place) Check(log []chat.Entry) error {
	_, _, err := p.resolve(log)
	return err
}

// leafOf returns the end of the newest branch through the entry numbered seq. A seq of 0 means the active branch.
func leafOf(log []chat.Entry, seq int) (int, error) {
	switch {
	case seq == 0:
		return len(log), nil
	case seq < 0 || seq > len(log):
		return 0, chat.Errorf(chat.CodeNotFound, "This conversation has no entry #%d.", seq)
	}
	return chat.Leaf(log, seq), nil
}

// Visit switches to the branch through the entry numbered seq, before an action on that branch. Unlike Switch it starts
// no worker, and does nothing if the entry is on the active branch.
func (a *Agent) Visit(ctx context.Context, c *live.Conversation, seq int) error {
	if seq == 0 || chat.Find(c.Path(), seq) != nil {
		return nil
	}
	l := a.lock(c)
	defer l.unlock()
	if !l.tryClaim() {
		return errBusy
	}
	leaf, err := leafOf(c.Log(), seq)
	if err != nil {
		return err
	}
	return fork(ctx, c, leaf, chat.Entry{Kind: chat.KindBranch})
}

// resolve returns the entry of log that a request at p follows, and the entries to be stored ahead of the request.
func (p Place) resolve(log []chat.Entry) (parent int, ahead chat.Graft, err error) {
	leaf, err := leafOf(log, p.Branch)
	ahead.From = chat.Path(log, len(log))
	if err != nil || p.Edits == 0 {
		return leaf, ahead, err
	}
	if leaf != len(log) {
		ahead.From = forkOf(log, leaf, ahead).Path(log) // as if the user had switched to that branch first
	}
	edited := chat.Find(ahead.From, p.Edits)
	if edited == nil || !edited.IsRequest() {
		return 0, ahead, chat.Errorf(chat.CodeNotFound,
			"That is not one of your messages on this branch, so it cannot be edited.")
	}
	parent, ahead.Fresh = p.editPoint(ahead.From, edited)
	return parent, ahead, nil
}

// forkOf returns the branch that a graft after parent would make.
func forkOf(log []chat.Entry, parent int, graft chat.Graft) *chat.Fork {
	// This entry makes those after it get their real numbers, which show in the placeholders of masks and clips.
	start := chat.Entry{Kind: chat.KindBranch, Seq: len(log), Parent: parent}
	entries := graft.Entries(chat.Path(log, parent), len(log))
	return &chat.Fork{Parent: parent, Entries: chat.Append([]chat.Entry{start}, entries...)}
}

// editPoint returns the entry of path after which an edited request branches off, and the attachments that must be
// stored again there because one before them is dropped.
func (p Place) editPoint(path []chat.Entry, edited *chat.Entry) (parent int, again []chat.Entry) {
	files := chat.Attachments(path, edited.Seq)
	dropped := func(file chat.Entry) bool { return slices.Contains(p.Drop, file.Seq) }
	first := slices.IndexFunc(files, dropped)
	if first < 0 {
		return edited.Parent, nil
	}
	for _, file := range files[first:] {
		if !dropped(file) {
			again = append(again, chat.Said(*file.Message))
		}
	}
	return files[first].Parent, again
}

// hypotheticalLog is a branch that has not been stored. It must only be read.
type hypotheticalLog struct {
	turn.Log
	path []chat.Entry
}

func (s hypotheticalLog) Path() []chat.Entry { return s.path }

// jobAt returns the job that a request at place would extend, and how its branch leaves the log. The fork is nil for
// the end of the active branch. It stores nothing.
func (a *Agent) jobAt(c *live.Conversation, place Place) (turn.Job, *chat.Fork, error) {
	log := c.Log()
	parent, ahead, err := place.resolve(log)
	if err != nil || parent == len(log) {
		return a.job(c), nil, err
	}
	fork := forkOf(log, parent, ahead)
	return a.jobOn(c, hypotheticalLog{c, fork.Path(log)}), fork, nil
}

// PathAt returns the branch that a request at place would extend.
func (a *Agent) PathAt(c *live.Conversation, place Place) ([]chat.Entry, error) {
	job, _, err := a.jobAt(c, place)
	return job.Log.Path(), err
}

// GaugeAt is Gauge for a request that would go to place.
func (a *Agent) GaugeAt(ctx context.Context, c *live.Conversation, place Place) (*frame.Gauge, error) {
	job, fork, err := a.jobAt(c, place)
	switch {
	case err != nil:
		return nil, err
	case fork == nil:
		return a.Gauge(ctx, c)
	}
	counted, err := a.config.Builder.Gauge(ctx, job)
	if err != nil {
		return nil, err
	}
	gauge := live.GaugeOf(counted)
	gauge.Fork = fork
	return gauge, nil
}

// Foresee returns what a request at place would recall.
func (a *Agent) Foresee(ctx context.Context, c *live.Conversation, place Place, text string) (turn.Foreseen, error) {
	job, _, err := a.jobAt(c, place)
	if err != nil {
		return turn.Foreseen{}, err
	}
	return a.config.Builder.Foresee(ctx, job, text)
}
