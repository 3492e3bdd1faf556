// Package agent runs the turns of chats. A turn belongs to its conversation, not to a socket, so it goes on when a tab
// closes.
//
// A conversation that has work has one worker goroutine, on one server. Three things keep it so:
//
//   - The conversation's lock (live.Control, held as a lockedConversation) is taken to start or end its worker. Its
//     holder may write to the log.
//   - The claim records which of several servers works on the conversation. If that server dies, the conversation is
//     an orphan, and the next server to claim it takes over its turn.
//   - The agent's mutex guards only the map of workers and their pending work. It is never held across I/O, so Stop and
//     Approve, which need nothing else, never wait for the database.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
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
	Engines  *engine.Set     // the builder's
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
	config  Config
	hub     *live.Hub
	schemas json.RawMessage // of its tools

	ctx     context.Context // of all its work; it ends with Close
	end     context.CancelCauseFunc
	running sync.WaitGroup

	mu      sync.Mutex
	workers map[string]*worker // by conversation, while it has work

	failed    failedDeletes
	sketching sync.Mutex // held by sketchAll, so that two do not make the same sketches
}

// New returns an agent for the conversations of hub. In the background it deletes expired conversations, retries
// unfinished deletes, and recovers the replies that a crash cut off. It must be closed.
func New(hub *live.Hub, config Config) *Agent {
	config.MaxSteps = cmp.Or(config.MaxSteps, DefaultMaxSteps)
	a := &Agent{config: config, hub: hub, schemas: config.Tools.Schemas(), workers: map[string]*worker{}}
	a.ctx, a.end = context.WithCancelCause(context.Background())
	a.failed = failedDeletes{byID: map[string]failedDelete{}, added: make(chan struct{}, 1)}
	a.running.Go(a.deleteLoop)
	a.running.Go(a.sketchAll)
	a.running.Go(a.recoverReplies)
	return a
}

// Close cancels every turn and timer, and waits for them. The part of each reply that had arrived is stored.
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
