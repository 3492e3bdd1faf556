package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"precis/internal/attachment"
	"precis/internal/chat"
	"precis/internal/live"
)

// The limits of a chat.
const (
	MaxKey     = 200 // bytes in a message's key
	MaxWaiting = 32  // messages queued behind a running turn
)

// ErrRepeated says that a request had been stored before. It is no failure.
var ErrRepeated = errors.New("the request is already stored")

// Request is a message from the user.
type Request struct {
	Key   string // a request with a key already stored is ignored; empty means a new one
	Text  string
	Audit bool // nothing is masked during its turn
	Files []attachment.File
	Edits int // if set, the request takes the place of this one, on a new branch
}

// canWait reports whether r may be queued behind a running turn. The queue holds single entries for the branch's end.
func (r *Request) canWait() bool { return r.Edits == 0 && len(r.Files) == 0 }

// Send stores a request and has it answered, after those before it. Unless it returns an error, the request is on disk.
// It returns ErrRepeated for a key that is already stored.
func (a *Agent) Send(ctx context.Context, c *live.Conversation, r Request) error {
	if err := r.check(c); err != nil {
		return err
	}
	entries, err := a.entries(ctx, c, r)
	if err != nil {
		return err
	}
	d := a.decide(c)
	defer d.close()
	for {
		err := d.enter(ctx, r, slices.Clone(entries))
		if !errors.Is(err, live.ErrBehind) {
			return err
		}
	}
}

func (r *Request) check(c *live.Conversation) error {
	switch {
	case strings.TrimSpace(r.Text) == "" && len(r.Files) == 0:
		return chat.Errorf(chat.CodeBadRequest, "The message is empty. Type something first.")
	case len(r.Key) > MaxKey:
		return chat.Errorf(chat.CodeBadRequest,
			"The key is longer than %d bytes. Use a shorter one, such as a UUID.", MaxKey)
	case hasKey(c.Log(), r.Key):
		return ErrRepeated
	case r.Edits != 0 && !isRequest(chat.Find(c.Path(), r.Edits)):
		return chat.Errorf(chat.CodeNotFound,
			"#%d is not one of your messages on this branch, so it cannot be edited.", r.Edits)
	}
	return nil
}

func isRequest(e *chat.Entry) bool {
	return e != nil && e.Kind == chat.KindMessage && e.Message.IsRequest()
}

func hasKey(log []chat.Entry, key string) bool {
	if key == "" {
		return false
	}
	for i := range log {
		if log[i].Key == key {
			return true
		}
	}
	return false
}

// entries returns one entry for each of r's files, and then r's own, if the model can take them.
func (a *Agent) entries(ctx context.Context, c *live.Conversation, r Request) ([]chat.Entry, error) {
	model, err := a.config.Builder.Admit(ctx, a.job(c), r.Text)
	if err != nil {
		return nil, err
	}
	files, err := attachment.Read(r.Files, model.Vision)
	if err != nil {
		return nil, err
	}
	var entries []chat.Entry
	for _, m := range files {
		entries = append(entries, chat.Said(m))
	}
	if strings.TrimSpace(r.Text) == "" {
		r.Text = "See the attachment."
	}
	own := chat.Said(chat.Message{Role: chat.User, Text: r.Text})
	own.Key = cmp.Or(r.Key, rand.Text())
	own.Audit = r.Audit
	return append(entries, own), nil
}

// enter stores a request's entries. It fails with live.ErrBehind if the log has grown since it was checked.
func (d *decision) enter(ctx context.Context, r Request, entries []chat.Entry) error {
	free := d.free()
	log := d.c.Log()
	waiting := len(chat.Waiting(log))
	mustWait := waiting > 0 || !free
	switch {
	case hasKey(log, r.Key):
		return ErrRepeated
	case waiting >= MaxWaiting:
		return chat.Errorf(chat.CodeBusy, "%d messages are already waiting. Let them be answered first.", waiting)
	case mustWait && !r.canWait():
		return errBusy
	case mustWait:
		return d.queue(ctx, len(log), entries[0])
	}
	var err error
	if r.Edits != 0 {
		err = fork(ctx, d.c, log[r.Edits-1].Parent, entries...)
	} else {
		err = d.c.AppendAt(ctx, len(log), entries...)
	}
	if err == nil {
		d.start(orders{answer: true})
	}
	return err
}

// queue stores a request to be answered after the work that is under way.
func (d *decision) queue(ctx context.Context, length int, request chat.Entry) error {
	request.Kind = chat.KindQueued
	if err := d.c.AppendAt(ctx, length, request); err != nil {
		return err
	}
	d.resume() // another server may have finished that work meanwhile
	return nil
}

// Resume answers messages that were still waiting when a server last stopped.
func (a *Agent) Resume(c *live.Conversation) {
	if len(chat.Waiting(c.Log())) == 0 {
		return // without waiting for the control
	}
	d := a.decide(c)
	defer d.close()
	d.resume()
}
