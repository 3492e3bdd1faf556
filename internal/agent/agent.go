// Package agent runs the turns of chats. A turn belongs to its conversation, not to a socket, so it goes on when a
// tab closes.
package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"precis/internal/attachment"
	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/prompt"
	"precis/internal/store"
	"precis/internal/tool"
)

// The limits of a chat.
const (
	MaxKey     = 200 // bytes in a message's key
	MaxWaiting = 32  // messages queued behind a running turn
)

// ErrRepeated says that a request had been stored before. It is no failure.
var ErrRepeated = errors.New("the request is already stored")

var (
	errStopped  = errors.New("stopped by the user")
	errShutdown = errors.New("the server is stopping")
)

// Agent runs chats. It is safe for concurrent use.
type Agent struct {
	Builder  *prompt.Builder
	Tools    tool.Set
	System   string
	Defaults *live.Defaults
	MaxSteps int  // model calls in one turn; zero means 1,000
	Titles   bool // the model names each conversation
	Logger   *slog.Logger

	mu      sync.Mutex
	workers map[string]*worker // by conversation, while it has work
	closed  bool
	running sync.WaitGroup
}

// Job returns the conversation as package compact takes it.
func (a *Agent) Job(c *live.Conversation) prompt.Job {
	policy, _ := a.Defaults.Policy()
	job := prompt.Job{ID: c.ID, Log: c, Policy: policy, Recall: true, Setup: chat.Setup{System: a.System, Tools: a.Tools.Schemas()}}
	switch last := chat.LastSetup(c.Path()); {
	case last == nil:
	case last.Setup.Proxied:
		job.Setup, job.Recall = *last.Setup, last.Setup.Tools != nil
	default:
		job.Setup.System, job.Model, job.Options = cmp.Or(last.Setup.System, a.System), last.Setup.Model, engine.Options{}
		for name, value := range last.Setup.Sampling {
			job.Options[name] = value
		}
	}
	return job
}

// Request is a message from the user.
type Request struct {
	Key   string // a request with a key already stored is ignored; empty means a new one
	Text  string
	Audit bool // nothing is masked during its turn
	Files []attachment.File
	Edits int // if set, the request takes the place of this one, on a new branch
}

// Send stores a request and has it answered, after those before it. Unless it returns an error, the request is on disk.
// It returns ErrRepeated for a key that is already stored.
func (a *Agent) Send(ctx context.Context, c *live.Conversation, r Request) error {
	entries, err := a.admit(ctx, c, r)
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.settle(c)
	for err = store.ErrBehind; errors.Is(err, store.ErrBehind); {
		err = a.enter(ctx, c, r, slices.Clone(entries))
	}
	return err
}

// enter stores a request's entries unless another server has appended since the log was checked.
func (a *Agent) enter(ctx context.Context, c *live.Conversation, r Request, entries []chat.Entry) error {
	free, log := a.free(c), c.Log()
	waiting := len(chat.Waiting(log))
	busy := waiting > 0 || !free
	switch {
	case stored(c, r.Key):
		return ErrRepeated
	case waiting >= MaxWaiting:
		return chat.Errorf(chat.CodeBusy, "%d messages are already waiting. Let them be answered first.", waiting)
	case busy && (r.Edits != 0 || len(r.Files) > 0):
		return errBusy
	case busy:
		entries[0].Kind = chat.KindQueued
	}
	var err error
	if r.Edits != 0 {
		err = fork(ctx, c, log[r.Edits-1].Parent, entries...)
	} else {
		err = c.AppendAt(ctx, len(log), entries...)
	}
	if err == nil && (a.workers[c.ID] != nil || a.free(c)) { // another server may have finished meanwhile
		a.wake(c, func(w *worker) { w.answer = w.answer || !busy })
	}
	return err
}

// admit checks a request, and returns its entries: one for each file, and then its own.
func (a *Agent) admit(ctx context.Context, c *live.Conversation, r Request) (entries []chat.Entry, err error) {
	switch edited := chat.Find(c.Path(), r.Edits); {
	case strings.TrimSpace(r.Text) == "" && len(r.Files) == 0:
		return nil, chat.Errorf(chat.CodeBadRequest, "The message is empty. Type something first.")
	case len(r.Key) > MaxKey:
		return nil, chat.Errorf(chat.CodeBadRequest, "The key is longer than %d bytes. Use a shorter one, such as a UUID.", MaxKey)
	case stored(c, r.Key):
		return nil, ErrRepeated
	case r.Edits != 0 && (edited == nil || edited.Kind != chat.KindMessage || !edited.Message.IsRequest()):
		return nil, chat.Errorf(chat.CodeNotFound, "#%d is no request of this branch, so it cannot be edited.", r.Edits)
	}
	model, err := a.Builder.Admit(ctx, a.Job(c), r.Text)
	if err != nil {
		return nil, err
	}
	files, err := attachment.Read(r.Files, model.Vision)
	for _, m := range files {
		entries = append(entries, chat.Said(m))
	}
	if strings.TrimSpace(r.Text) == "" {
		r.Text = "See the attachment."
	}
	entry := chat.Said(chat.Message{Role: chat.User, Text: r.Text})
	entry.Key, entry.Audit = cmp.Or(r.Key, rand.Text()), r.Audit
	return append(entries, entry), err
}

func stored(c *live.Conversation, key string) bool {
	log := c.Log()
	for i := range log {
		if key != "" && log[i].Key == key {
			return true
		}
	}
	return false
}

// Retry has the model answer again where a turn was left unfinished. A broken reply stays in the thread,
// but leaves the view.
func (a *Agent) Retry(ctx context.Context, c *live.Conversation) error {
	return a.idle(c, func() error {
		if !chat.Unfinished(c.Path()) {
			return chat.Errorf(chat.CodeBadRequest, "There is nothing to retry: the last message has its answer.")
		}
		return dropBroken(ctx, c)
	}, func(w *worker) { w.answer = true })
}

func dropBroken(ctx context.Context, c *live.Conversation) error {
	if last := chat.LastMessage(c.Path()); last.Message.Ending == chat.Broken {
		return c.Append(ctx, chat.Entry{Kind: chat.KindUndo, Target: last.Seq})
	}
	return nil
}

var errBusy = chat.Errorf(chat.CodeBusy, "A turn is still running. Wait for it, or stop it.")

// Compact has the conversation compacted once its running turn, if any, is over. It returns at once.
func (a *Agent) Compact(c *live.Conversation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer a.settle(c)
	if a.free(c) {
		a.wake(c, func(w *worker) { w.compact = w.compactNow })
	} else {
		a.order(c, live.Order{Compact: true})
	}
}

// Resume answers messages that were still waiting when a server last stopped.
func (a *Agent) Resume(c *live.Conversation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.resume(c)
}

func (a *Agent) resume(c *live.Conversation) {
	defer a.settle(c)
	if len(chat.Waiting(c.Log())) > 0 && a.free(c) {
		a.wake(c, func(*worker) {})
	}
}

// Stop ends the running turn or compaction. Messages that are waiting are still answered.
func (a *Agent) Stop(c *live.Conversation) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.order(c, live.Order{Stop: true})
}

// Approve answers the approval called id.
func (a *Agent) Approve(c *live.Conversation, id string, allow bool) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if open := c.Snapshot().Approval; open == nil || open.ID != id {
		return chat.Errorf(chat.CodeNotFound, "That call is no longer waiting for approval.")
	}
	a.order(c, live.Order{Approval: id, Allow: allow})
	return nil
}

// Close ends every turn, keeping what had arrived of each reply, and waits for them.
func (a *Agent) Close() {
	a.mu.Lock()
	a.closed = true
	for _, w := range a.workers {
		w.stop(errShutdown)
	}
	a.mu.Unlock()
	a.running.Wait()
}
