package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/files/attachment"
	"precis/internal/live"
)

// The limits of a chat.
const (
	MaxKey     = 200 // bytes in a message's key
	MaxWaiting = 32  // messages queued behind a running turn
)

// ErrRepeated says that a request with the same key is already stored. The caller should treat it as success.
var ErrRepeated = errors.New("the request is already stored")

// Request is a message from the user.
type Request struct {
	Key   string // a request with a key already stored is ignored; empty means a new one
	Text  string
	Audit bool // nothing is masked during its turn
	Files []attachment.File
	Place
}

// Send stores a request and has it answered, after those before it. Unless it returns an error, the request is on disk.
// It returns ErrRepeated for a key that is already stored.
func (a *Agent) Send(ctx context.Context, c *live.Conversation, r Request) error {
	if err := r.check(c); err != nil {
		return err
	}
	// A store that cannot be read is reported below, when the message is appended.
	if about, _ := a.config.Store.Conversation(ctx, c.ID); about.Tier == chat.ProjectFile {
		return chat.Errorf(chat.CodeBadRequest, "This is a file of a project. To ask about it, start a chat there.")
	}
	entries, err := a.entries(ctx, c, r)
	if err != nil {
		return err
	}
	l := a.lock(c)
	defer l.unlock()
	for {
		err := l.store(ctx, r, slices.Clone(entries))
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
	}
	return nil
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
	job, _, err := a.jobAt(c, r.Place)
	if err != nil {
		return nil, err
	}
	model, err := a.config.Builder.Admit(ctx, job, r.Text)
	if err != nil {
		return nil, err
	}
	files, err := attachment.Read(ctx, r.Files, model.Vision)
	if err != nil {
		return nil, err
	}
	if err := attachment.CheckFor(model, r.Files); err != nil {
		return nil, err
	}
	var entries []chat.Entry
	for _, m := range files {
		entries = append(entries, chat.Said(m))
	}
	if strings.TrimSpace(r.Text) == "" {
		r.Text = chat.FilesOnly
	}
	own := chat.Said(chat.Message{Role: chat.User, Text: r.Text, Service: model.Service})
	own.Key = cmp.Or(r.Key, rand.Text())
	own.Audit = r.Audit
	return append(entries, own), nil
}

// store appends or queues a request's entries. It fails with live.ErrBehind if another server has appended meanwhile.
func (l *lockedConversation) store(ctx context.Context, r Request, entries []chat.Entry) error {
	free := l.tryClaim()
	log := l.c.Log()
	waiting := len(chat.Waiting(log))
	mustWait := waiting > 0 || !free
	parent, ahead, err := r.resolve(log)
	extends := parent == len(log)
	switch {
	case hasKey(log, r.Key):
		return ErrRepeated
	case err != nil:
		return err
	case waiting >= MaxWaiting:
		return chat.Errorf(chat.CodeBusy, "%d messages are already waiting. Let them be answered first.", waiting)
	case mustWait && !extends: // the queue is for the end of the active branch
		return errBusy
	case mustWait:
		return l.queue(ctx, len(log), entries)
	case extends:
		err = l.c.AppendAt(ctx, len(log), entries...)
	default:
		branch := &live.Branch{Conversation: l.c, Leaf: parent}
		ahead.Fresh = append(ahead.Fresh, entries...)
		err = branch.Graft(ctx, ahead)
	}
	if err == nil {
		l.start(pending{answer: true})
	}
	return err
}
