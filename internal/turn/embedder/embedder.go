// Package embedder gets the embedding vectors by which passages are recalled, and tools chosen, by their meaning.
//
// Passages are embedded by one background worker, in small batches and only while the engines are idle, and their
// vectors are stored. A query is embedded on demand, with a short timeout. After any failure recall goes by words
// alone, until a health check succeeds; that is retried with exponential backoff.
package embedder

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/compact/recall"
	"precis/internal/engine"
	"precis/internal/store"
)

const (
	// queryTimeout is how long a turn waits for its query's vector.
	queryTimeout = time.Second
	// backlogTimeout is how long a turn waits for the vectors of a history that arrived whole: enough to start the
	// server, and embed a few hundred passages.
	backlogTimeout = 5 * time.Second
	// queryCacheSize is how many query vectors are cached, so that a previewed draft is not embedded again when it is
	// sent.
	queryCacheSize = 256
)

// Config configures an Embedder.
type Config struct {
	Client *engine.Client
	// Start, if set, provides the client's server. It is called when that is needed and does not answer, and returns
	// once it does.
	Start  func(context.Context) error
	Store  *store.Store // if set, it keeps the vectors
	Busy   func() bool  // a real request is under way
	Logger *slog.Logger
}

// Embedder is safe for concurrent use.
type Embedder struct {
	config     Config
	queryCache *lru.Cache[string, recall.Vector]
	toolCache  *lru.Cache[recall.Key, recall.Vector]
	backlog    backlog
	wake       chan struct{} // there is something for the worker to do
	stop       func()
	awaiting   atomic.Int32 // turns that wait for the backlog, which then does not wait for the engines

	mu          sync.Mutex
	model       model // the one that answered last
	ready       bool
	failure     error              // why it is not ready; nil before the first try has ended
	cancelBatch context.CancelFunc // cancels the running batch
}

// New returns an embedder whose worker runs until Close. It asks nothing of the server before there is work.
func New(config Config) *Embedder {
	ctx, cancel := context.WithCancel(context.Background())
	e := &Embedder{config: config, wake: make(chan struct{}, 1)}
	e.queryCache, _ = lru.New[string, recall.Vector](queryCacheSize) // only a size under 1 fails
	e.toolCache, _ = lru.New[recall.Key, recall.Vector](toolCacheSize)
	var worker sync.WaitGroup
	worker.Go(func() { e.work(ctx) })
	e.stop = func() {
		cancel()
		worker.Wait()
	}
	return e
}

// Close ends the worker, and waits for it.
func (e *Embedder) Close() { e.stop() }

// Named returns the client of the embedding server that the user configured, or nil if Précis runs its own. Only the
// former is offered to other programs, since the model of our own may change.
func (e *Embedder) Named() *engine.Client {
	if e == nil || e.config.Start != nil {
		return nil
	}
	return e.config.Client
}

// IsOutside reports whether texts go to a hosted service to be embedded.
func (e *Embedder) IsOutside() bool { return e.config.Client.Service() != "" }

// Wake starts the server and checks its health in the background, ahead of need.
func (e *Embedder) Wake() {
	select {
	case e.wake <- struct{}{}:
	default:
	}
}

// State is the embedder's status, as a page shows it.
type State struct {
	Ready bool
	Note  string // why it is not, for the user
}

// State returns whether questions are matched by meaning now. A nil embedder is not ready, and has nothing to say.
func (e *Embedder) State() State {
	if e == nil {
		return State{}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	switch {
	case e.ready:
		return State{Ready: true}
	case e.failure == nil:
		return State{Note: "Recall goes by words alone until its embedding model is ready."}
	}
	return State{Note: "Recall goes by words alone: " + strings.TrimSuffix(e.failure.Error(), ".") + "."}
}

// Pending returns about how many passages wait for their vectors. None waits for an embedder that has failed.
func (e *Embedder) Pending() int {
	if e == nil || e.failed() {
		return 0
	}
	return e.backlog.passages()
}

// Settled reports whether a conversation's passages have all their vectors.
func (e *Embedder) Settled(id string) bool { return e == nil || !e.backlog.has(id) }

// Await waits up to backlogTimeout for a conversation's passages to be embedded, even while the engines are busy: a
// client that sends requests back to back leaves no idle time. Only one turn waits for the same backlog.
func (e *Embedder) Await(ctx context.Context, id string) {
	e.await(ctx, id, func() bool { return e.Settled(id) })
}

func (e *Embedder) await(ctx context.Context, id string, isOver func() bool) {
	if !e.backlog.await(id) {
		return
	}
	e.awaiting.Add(1)
	defer e.awaiting.Add(-1)
	ctx, cancel := context.WithTimeout(ctx, backlogTimeout)
	defer cancel()
	const period = 20 * time.Millisecond
	for !isOver() && !e.failed() && ctx.Err() == nil {
		sleep(ctx, period)
	}
}

func (e *Embedder) failed() bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.failure != nil
}

// fail turns matching by meaning off until the next health check succeeds.
func (e *Embedder) fail(err error) {
	e.mu.Lock()
	known := e.failure != nil
	e.ready = false
	e.failure = err
	e.mu.Unlock()
	if !known {
		e.config.Logger.Warn("recall goes by words alone for now; see --embeddings", "error", err)
	}
}

// GiveWay cancels the running background batch, because a real request has come.
func (e *Embedder) GiveWay() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.cancelBatch != nil {
		e.cancelBatch()
	}
}

var errSlow = fmt.Errorf("the embedding server took over %s for one question", queryTimeout)

// Questions returns a vector for each query text, or nil if the embedder is not ready. It also loads the same model's
// stored vectors into x, the index of the conversation id.
func (e *Embedder) Questions(ctx context.Context, id string, x *recall.Index, texts []string) []recall.Vector {
	vectors := e.queries(ctx, texts)
	if vectors != nil {
		e.Load(ctx, id, x)
	}
	return vectors
}

func (e *Embedder) queries(ctx context.Context, texts []string) []recall.Vector {
	if !e.State().Ready {
		return nil
	}
	if vectors := e.cachedQueries(texts); vectors != nil {
		return vectors
	}
	return e.embedQueries(ctx, texts)
}

func (e *Embedder) cachedQueries(texts []string) (vectors []recall.Vector) {
	for _, text := range texts {
		vector, known := e.queryCache.Get(text)
		if !known {
			return nil
		}
		vectors = append(vectors, vector)
	}
	return vectors
}

func (e *Embedder) embedQueries(ctx context.Context, texts []string) []recall.Vector {
	e.GiveWay()
	limited, cancel := context.WithTimeoutCause(ctx, queryTimeout, errSlow)
	defer cancel()
	vectors, err := e.embed(limited, texts)
	if err != nil && ctx.Err() == nil {
		e.fail(cmp.Or(context.Cause(limited), err))
		e.Wake()
	}
	for i, vector := range vectors {
		e.queryCache.Add(texts[i], vector)
	}
	return vectors
}

// Load gives x the current model's stored vectors, unless it has them already.
func (e *Embedder) Load(ctx context.Context, id string, x *recall.Index) {
	if name := e.current().name; x.Model() != name {
		x.Learn(name, e.stored(ctx, id, name))
	}
}
