// Package engine is how the rest of Précis talks to an engine of any kind.
//
// A Client finds out which kind of engine is at its address (detect.go), and then uses the backend.Backend for that
// kind: llamacpp, llamaswap, ollama, openai or anthropic. The client itself does what is the same for all of them:
// queueing (queue.go), retries (call.go), caching what was learned about a model (model.go), and measuring it
// (stats.go). A Pool spreads conversations over replicas, and a Set has the pools of all the user's engines.
//
// Callers never ask which kind it is. They read the capabilities in a chat.Model, such as Estimated and Paid.
package engine

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

// defaultStall is long enough for a slow CPU to read one batch of a prompt, after which llama-server reports progress.
const defaultStall = 5 * time.Minute

// Client is a connection to one engine. It is safe for concurrent use. It must not be copied, and its fields must not
// change after the first use.
type Client struct {
	URL    string // such as http://127.0.0.1:8080
	Key    string // the engine's API key, if it has one
	Name   string // the model that the user named, for which no other is ever used; empty means the one that is loaded
	Folder string // as in Address
	// Locate, if set, is called at every use, and replaces those four. Its error is shown to the user.
	Locate func() (Address, error)
	// SummaryModel names the model that writes summaries. It is never chosen as the default, even if it is loaded.
	SummaryModel string

	// ClientKeys sends each proxy client's own key or login to the engine, in place of Key.
	ClientKeys bool

	Stall time.Duration // how long the engine may send nothing; zero means five minutes
	// SeparateSlots says that each slot has its own KV cache, so that calls need not be admitted by size.
	SeparateSlots bool
	// Window is for an engine other than llama-server, where it gives none or a smaller one is wanted.
	Window int
	// Estimate counts a text's tokens for an engine that cannot.
	Estimate func(string) int
	Prices   chat.Prices
	// ByModel has what differs from Window and Prices for some of the models.
	ByModel map[string]ModelSettings
	// Title is the name of an engine that has its settings apart from the flags. Its errors speak of those settings.
	Title string
	// Observe, if set, is told the outcome of each attempt at a call.
	Observe func(Outcome)

	transport http.RoundTripper // for tests
	queue     queue
	mu        sync.Mutex
	endpoint  *endpoint // as last located
}

// ModelSettings are those of one model. A zero field leaves the engine's in force.
type ModelSettings struct {
	Window int
	Prices chat.Prices
}

// settingsOf returns those in force for a model.
func (c *Client) settingsOf(model string) ModelSettings {
	own := c.ByModel[model]
	return ModelSettings{Window: cmp.Or(own.Window, c.Window), Prices: cmp.Or(own.Prices, c.Prices)}
}

// locate returns the endpoint at the client's current address. A new address gets a new endpoint, so nothing that was
// learned at the old one applies, and requests still under way there cannot affect it.
func (c *Client) locate() (*endpoint, error) {
	address := Address{URL: c.URL, Key: c.Key, Name: c.Name, Folder: c.Folder}
	if c.Locate != nil {
		var err error
		if address, err = c.Locate(); err != nil {
			return nil, &chat.Error{Code: chat.CodeNotReady, Cause: err, Text: err.Error()}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endpoint == nil || c.endpoint.Address != address {
		c.endpoint = newEndpoint(backend.Config{
			Address:      address,
			SummaryModel: c.SummaryModel,
			ClientKeys:   c.ClientKeys,
			Window:       func(model string) int { return c.settingsOf(model).Window },
			Timeout:      cmp.Or(c.Stall, defaultStall),
			Estimate:     c.Estimate,
			Transport:    c.transport,
			Health:       new(backend.Health),
			Down: func() error {
				_, err := c.locate()
				return err
			},
		})
	}
	return c.endpoint, nil
}

func (c *Client) healthy() bool {
	e, err := c.locate()
	return err == nil && e.Health.Healthy()
}

// capability returns the client's backend as one of the optional interfaces, or else errors.ErrUnsupported.
func capability[T any](c *Client) (able T, err error) {
	e, err := c.locate()
	if err != nil {
		return able, err
	}
	able, ok := e.backend().(T)
	if !ok {
		return able, errors.ErrUnsupported
	}
	return able, nil
}

// Count returns the tokens in r's prompt, without its media. It is exact unless the model is Estimated.
func (c *Client) Count(ctx context.Context, r Request) (int, error) {
	e, err := c.locate()
	if err != nil {
		return 0, err
	}
	return e.backend().Count(ctx, e.description(r.Model), r)
}

// CountText is Count for a text alone.
func (c *Client) CountText(ctx context.Context, model, text string) (int, error) {
	e, err := c.locate()
	if err != nil {
		return 0, err
	}
	return e.backend().CountText(ctx, e.description(model), text)
}

// CountAtService returns a hosted service's own count of r, or 0 if the engine gives none.
func (c *Client) CountAtService(ctx context.Context, r Request) (int, error) {
	e, err := c.locate()
	if err != nil {
		return 0, err
	}
	if counter, ok := e.backend().(backend.RemoteCounter); ok {
		return counter.CountAtService(ctx, e.description(r.Model), r)
	}
	return 0, nil
}

// Render returns the prompt that the chat template makes of r, without its media. The model must not be Estimated.
func (c *Client) Render(ctx context.Context, r Request) (string, error) {
	renderer, err := capability[backend.Renderer](c)
	if err != nil {
		return "", err
	}
	return renderer.Render(ctx, r)
}

// CountPrompt returns the tokens in a prompt from Render, including the BOS token.
func (c *Client) CountPrompt(ctx context.Context, model, prompt string) (int, error) {
	renderer, err := capability[backend.Renderer](c)
	if err != nil {
		return 0, err
	}
	return renderer.CountPrompt(ctx, model, prompt)
}

// Ignored names, sorted, the options of r that the engine does not get or is known to ignore, and parts of options as
// "option.member". It sends no request, and goes by what has been learned so far.
func (c *Client) Ignored(r Request) []string {
	e, err := c.locate()
	if err != nil || !e.isDetected() {
		return nil
	}
	names := e.backend().Ignored(e.description(r.Model), r)
	slices.Sort(names)
	return slices.Compact(names)
}

// Get returns the engine's response to a GET, or to a POST if there is a body.
func (c *Client) Get(ctx context.Context, path string, body []byte) ([]byte, error) {
	e, err := c.locate()
	if err != nil {
		return nil, err
	}
	return e.backend().Conn().Fetch(ctx, path, body, nil)
}

// Embed returns a vector for each text. The engine must run an embedding model.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	e, err := c.locate()
	if err != nil {
		return nil, err
	}
	var answer struct {
		Data []struct{ Embedding []float32 }
	}
	body := Options{"model": e.Name, "input": texts}.Encode()
	if err := e.backend().Conn().FetchJSON(ctx, "/v1/embeddings", body, &answer); err != nil {
		return nil, err
	}
	var vectors [][]float32
	for _, one := range answer.Data {
		vectors = append(vectors, one.Embedding)
	}
	return vectors, nil
}
