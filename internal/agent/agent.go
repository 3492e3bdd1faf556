// Package agent runs the turns of chats. A turn belongs to its conversation, not to a socket, so it goes on when a
// tab closes.
//
// A conversation that has work has one worker. Whoever gives it work first takes the conversation's control
// (live.Control), and may write while holding that. The agent's own mutex, which all conversations share, guards only
// the list of workers and their orders, and is never held across I/O: Stop and Approve need nothing else.
package agent

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"precis/internal/agent/tool"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/store"
	"precis/internal/tokenizer/vocab"
	"precis/internal/turn"
	"precis/internal/turn/settings"
)

// DefaultMaxSteps is far more model calls than a real task takes in one turn, and still ends an endless loop.
const DefaultMaxSteps = 1000

var errShutdown = errors.New("the server is stopping")

// Config is what an agent works with.
type Config struct {
	Store    *store.Store
	Defaults *settings.Defaults
	Builder  *turn.Builder
	Engines  *engine.Pool    // the builder's
	Counters *vocab.Counters // the builder's
	Logger   *slog.Logger

	Tools    tool.Set
	System   string // the system prompt of a conversation that has none of its own
	MaxSteps int    // model calls in one turn; zero means DefaultMaxSteps
	Titles   bool   // the model names each conversation

	SystemIsGiven bool // System is the operator's, and so outranks a saved one
}

// Agent runs chats. It is safe for concurrent use.
type Agent struct {
	config Config
	hub    *live.Hub

	ctx     context.Context // of all its work; it ends with Close
	end     context.CancelCauseFunc
	running sync.WaitGroup

	mu      sync.Mutex
	workers map[string]*worker // by conversation, while it has work

	failed failedDeletes
}

// New returns an agent for the conversations of hub, and starts to delete those that are due, and to finish any
// deletes that were cut off. It must be closed.
func New(hub *live.Hub, config Config) *Agent {
	config.MaxSteps = cmp.Or(config.MaxSteps, DefaultMaxSteps)
	a := &Agent{config: config, hub: hub, workers: map[string]*worker{}}
	a.ctx, a.end = context.WithCancelCause(context.Background())
	a.failed = failedDeletes{byID: map[string]failedDelete{}, added: make(chan struct{}, 1)}
	a.running.Go(a.deleteLoop)
	return a
}

// Close ends every turn, keeping what had arrived of each reply, and every timer. It waits for them.
func (a *Agent) Close() {
	a.mu.Lock() // so that no worker starts once the wait has begun
	a.end(errShutdown)
	a.mu.Unlock()
	a.running.Wait()
}

func (a *Agent) closed() bool { return a.ctx.Err() != nil }

// sleep waits for d, and reports whether the agent is still open.
func (a *Agent) sleep(d time.Duration) bool {
	select {
	case <-a.ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
