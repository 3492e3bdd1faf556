package engine

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
	"sync"
	"time"
)

// rest is how long an engine that failed is passed over, unless it answers meanwhile.
const rest = 10 * time.Second

// Pool is the engines that share the conversations. It is safe for concurrent use.
type Pool struct {
	Clients []*Client // at least one

	mu    sync.Mutex
	homes map[string]*Client // of the conversations that have had to move
}

// Alone returns a pool of one engine.
func Alone(c *Client) *Pool { return &Pool{Clients: []*Client{c}} }

// For returns the engine that holds a conversation's cache, or a new home for it if that one has failed.
// The first home follows from the id alone, so that every server chooses the same.
func (p *Pool) For(id string) *Client {
	if len(p.Clients) == 1 {
		return p.Clients[0]
	}
	const mostMoved = 100_000
	p.mu.Lock()
	defer p.mu.Unlock()
	home := p.homes[id]
	if home == nil {
		home = p.first(id, func(*Client) bool { return true })
	}
	if other := p.first(id, (*Client).well); !home.well() && other != nil {
		if p.homes == nil || len(p.homes) >= mostMoved {
			p.homes = map[string]*Client{}
		}
		home, p.homes[id] = other, other
	}
	return home
}

// first returns the usable engine that ranks highest for id, or nil. Adding an engine moves only its own share.
func (p *Pool) first(id string, usable func(*Client) bool) (found *Client) {
	var highest uint64
	for _, c := range p.Clients {
		if sum := sha256.Sum256([]byte(id + c.URL)); usable(c) && binary.BigEndian.Uint64(sum[:]) >= highest {
			found, highest = c, binary.BigEndian.Uint64(sum[:])
		}
	}
	return found
}

// Try calls use with a conversation's engine, and again with another for as long as it asks and one has taken over.
func (p *Pool) Try(id string, use func() (again bool)) {
	for range p.Clients {
		if before := p.For(id); !use() || p.For(id) == before {
			return
		}
	}
}

// Pulse is Client.Pulse for all. It fails only if every engine does.
func (p *Pool) Pulse(ctx context.Context) (string, error) {
	pulses, failures := make([]string, len(p.Clients)), make([]error, len(p.Clients))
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

func (c *Client) well() bool { return time.Since(time.UnixMilli(c.failed.Load())) > rest }

// Models returns the list of models, as the first engine that answers gives it.
func (p *Pool) Models(ctx context.Context) (list []byte, err error) {
	p.Try("", func() bool {
		list, err = p.For("").Get(ctx, "/v1/models", nil)
		return err != nil
	})
	return list, err
}
