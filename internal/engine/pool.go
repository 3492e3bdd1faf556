package engine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// mostMoved bounds the conversations whose new home is remembered. One that is forgotten loses only its cache.
const mostMoved = 100_000

// Pool is the engines that share the conversations. It is safe for concurrent use.
type Pool struct {
	Clients []*Client // at least one

	mu    sync.Mutex
	homes *lru.Cache[string, *Client] // of the conversations that have had to move
}

// Alone returns a pool of one engine.
func Alone(c *Client) *Pool { return &Pool{Clients: []*Client{c}} }

// For returns the engine that holds a conversation's cache, or a new home for it if that one has failed.
// The first home follows from the id alone, so that every server chooses the same.
func (p *Pool) For(id string) *Client {
	if len(p.Clients) == 1 {
		return p.Clients[0]
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.homes == nil {
		p.homes = newCache[*Client](mostMoved)
	}
	home, moved := p.homes.Get(id)
	if !moved {
		home = p.highest(id, func(*Client) bool { return true })
	}
	if home.well() {
		return home
	}
	other := p.highest(id, (*Client).well)
	if other == nil {
		return home
	}
	p.homes.Add(id, other)
	return other
}

// highest returns the usable engine that ranks highest for id, or nil. Adding an engine moves only its own share.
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

// Try calls use with a conversation's engine, and again with another for as long as it asks and one has taken over.
func (p *Pool) Try(id string, use func() (again bool)) {
	for range p.Clients {
		before := p.For(id)
		again := use()
		if !again || p.For(id) == before {
			return
		}
	}
}

// Pulse is Client.Pulse for all. It fails only if every engine does.
func (p *Pool) Pulse(ctx context.Context) (string, error) {
	pulses := make([]string, len(p.Clients))
	failures := make([]error, len(p.Clients))
	var all sync.WaitGroup
	for i, c := range p.Clients {
		all.Go(func() { pulses[i], failures[i] = c.Pulse(ctx) })
	}
	all.Wait()
	if slices.Contains(failures, nil) {
		return strings.Join(pulses, "\n"), nil
	}
	return "", failures[0]
}

// Waiting returns how many calls wait for any engine.
func (p *Pool) Waiting() (n int) {
	for _, c := range p.Clients {
		n += c.Waiting()
	}
	return n
}

// Models returns the list of models, as the first engine that answers gives it.
func (p *Pool) Models(ctx context.Context) (list []byte, err error) {
	p.Try("", func() bool {
		list, err = p.For("").Models(ctx)
		return err != nil
	})
	return list, err
}

// Busy reports whether any engine has a call in hand.
func (p *Pool) Busy() bool {
	return slices.ContainsFunc(p.Clients, func(c *Client) bool { return c.gate.busy() })
}
