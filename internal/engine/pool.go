package engine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/engine/backend"
)

// maxFailovers bounds the conversations whose new engine is remembered. Forgetting one costs a cache miss.
const maxFailovers = 100_000

// Pool spreads conversations over replicas: engines that serve the same models. It is safe for concurrent use.
type Pool struct {
	Name    string    // of the engine, as the user calls it
	Clients []*Client // at least one

	listing listing

	mu    sync.Mutex
	moved *lru.Cache[string, *Client] // by conversation, for those that have failed over
}

// For returns the engine that holds a conversation's cache, or another if that one is unhealthy.
// The first choice depends on the id alone, so that every Précis server makes the same.
func (p *Pool) For(id string) *Client {
	if len(p.Clients) == 1 {
		return p.Clients[0]
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.moved == nil {
		p.moved = backend.NewCache[*Client](maxFailovers)
	}
	home, hasMoved := p.moved.Get(id)
	if !hasMoved {
		home = p.highest(id, func(*Client) bool { return true })
	}
	if home.healthy() {
		return home
	}
	other := p.highest(id, (*Client).healthy)
	if other == nil {
		return home
	}
	p.moved.Add(id, other)
	return other
}

// highest returns the usable engine that ranks highest for id, or nil. This is rendezvous hashing: adding an engine
// moves only the conversations that it takes.
func (p *Pool) highest(id string, usable func(*Client) bool) *Client {
	var found *Client
	var best uint64
	for _, c := range p.Clients {
		sum := sha256.Sum256([]byte(id + c.URL))
		if rank := binary.BigEndian.Uint64(sum[:]); rank >= best && usable(c) {
			found = c
			best = rank
		}
	}
	return found
}

// WithFailover calls use, which gets its engine from For(id). If use asks for a retry and the conversation has moved to
// another engine meanwhile, it calls use again.
func (p *Pool) WithFailover(id string, use func() (retry bool)) {
	for range p.Clients {
		before := p.For(id)
		retry := use()
		if !retry || p.For(id) == before {
			return
		}
	}
}

// CheckHealth is Client.CheckHealth for all. It fails only if every engine does.
func (p *Pool) CheckHealth(ctx context.Context, wanted string) (string, error) {
	fingerprints := make([]string, len(p.Clients))
	failures := make([]error, len(p.Clients))
	var all sync.WaitGroup
	for i, c := range p.Clients {
		all.Go(func() { fingerprints[i], failures[i] = c.CheckHealth(ctx, wanted) })
	}
	all.Wait()
	if slices.Contains(failures, nil) {
		return strings.Join(fingerprints, "\n"), nil
	}
	return "", failures[0]
}

// Models returns the list of models, as the first engine that answers gives it.
func (p *Pool) Models(ctx context.Context) (list []byte, err error) {
	p.WithFailover("", func() bool {
		list, err = p.For("").Models(ctx)
		return err != nil
	})
	return list, err
}
