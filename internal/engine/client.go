// Package engine talks to llama-server, and to other engines in its place:
// it learns the model, counts prompts, streams replies and queues for the engine.
//
// A Client is what the rest of Précis holds. Each use of it finds the site, which is the engine at its present
// address with all that was learned there. What is particular to one kind of engine is in a file of that name.
package engine

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"time"

	"precis/internal/chat"
)

// usualStall is long enough for a slow CPU to read one batch of a prompt, after which llama-server reports progress.
const usualStall = 5 * time.Minute

// Address says where an engine is, and which of its models to use.
type Address struct {
	URL, Key, Name string
	Folder         string // its --slot-save-path, if that is known and can be reached from here
}

// Client is a connection to one engine. It is safe for concurrent use, and must not be copied.
type Client struct {
	URL    string // such as http://127.0.0.1:8080
	Key    string // the engine's API key, if it has one
	Name   string // the model that the user named, for which no other is ever used; empty means the one that is loaded
	Folder string // as in Address
	// Locate, if set, is asked at every use in place of those four. Its error is what the user is told.
	Locate func() (Address, error)
	// Aside names a model that has another job, such as summaries. Being loaded does not make it the one to use.
	Aside string

	// ClientKeys has each proxy client's own key or login go to the engine, in place of Key.
	ClientKeys bool

	Stall time.Duration // how long the engine may send nothing; zero means five minutes
	// SeparateSlots says that each slot has its own buffer, so that requests need not be admitted by size.
	SeparateSlots bool
	// Window is for an engine other than llama-server, where it tells none or a smaller one is wanted.
	Window int
	// Estimate counts a text's tokens for an engine other than llama-server.
	Estimate func(string) int
	Prices   chat.Prices
	// Observe, if set, is told how each call went.
	Observe func(Outcome)

	transport http.RoundTripper // nil means the shared one
	gate      gate
	mu        sync.Mutex
	site      *site // as last located
}

// locate returns the engine at the client's present address. A new address starts with nothing learned,
// and requests that are still under way at the old one cannot teach it anything.
func (c *Client) locate() (*site, error) {
	address := Address{URL: c.URL, Key: c.Key, Name: c.Name, Folder: c.Folder}
	if c.Locate != nil {
		var err error
		if address, err = c.Locate(); err != nil {
			return nil, &chat.Error{Code: chat.CodeNotReady, Cause: err, Text: err.Error()}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.site == nil || c.site.Address != address {
		c.site = newSite(c, address)
	}
	return c.site, nil
}

func (c *Client) stall() time.Duration { return cmp.Or(c.Stall, usualStall) }

// Get returns the engine's answer to a GET, or to a POST if there is a body.
func (c *Client) Get(ctx context.Context, path string, body []byte) ([]byte, error) {
	s, err := c.locate()
	if err != nil {
		return nil, err
	}
	return s.get(ctx, path, body)
}
