// Package engine talks to llama-server, and to other engines in its place:
// it learns the model, counts prompts, streams replies and queues for the engine.
package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"precis/internal/chat"
)

// maxAnswer bounds what is read of any one answer or event, in bytes.
const maxAnswer = 256 << 20

// Client is a connection to one engine. It is safe for concurrent use, and must not be copied.
type Client struct {
	URL   string        // such as http://127.0.0.1:8080
	Key   string        // the engine's API key, if it has one
	Name  string        // the model to ask a router for; empty means its first
	Stall time.Duration // how long the engine may send nothing; zero means five minutes
	// SeparateSlots says that each slot has its own buffer, so that requests need not be admitted by size.
	SeparateSlots bool
	// Locate, if set, is asked at every use in place of URL, Key and Name. Its error is what the user is told.
	Locate func() (Address, error)

	// For an engine other than llama-server: the window, where it tells none or a smaller one is wanted;
	// and a count of a text's tokens.
	Window   int
	Estimate func(string) int
	Prices   chat.Prices
	// Observe, if set, is told how each call went.
	Observe func(Outcome)

	gate    gate
	mu      sync.Mutex
	address Address             // where the rest was learned
	models  map[string]*learned // by Model.ID
	others  map[string]other    // by the name of a model; nil for llama-server
	scales  map[string]float64  // by the name of a model: its counts over the estimates
	renames atomic.Bool         // the engine wants max_completion_tokens
	failed  atomic.Int64        // when it last did, in milliseconds since 1970; 0 once it has answered
	owner   string              // of the last call
}

// transport keeps a connection for each slot, where the default keeps two.
var transport = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost, t.IdleConnTimeout = 16, 4*time.Second // llama-server hangs up after five
	return t
}()

// CloseIdle closes the connections that are kept for reuse.
func CloseIdle() { transport.CloseIdleConnections() }

func (c *Client) stall() time.Duration {
	if c.Stall == 0 {
		return 5 * time.Minute
	}
	return c.Stall
}

// open sends a GET, or a POST if there is a body, and returns the body of a successful answer.
func (c *Client) open(ctx context.Context, path string, body []byte) (*http.Response, error) {
	address, err := c.locate()
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if body != nil {
		method = http.MethodPost
	}
	var reused atomic.Bool
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(got httptrace.GotConnInfo) { reused.Store(got.Reused) }})
	request, err := http.NewRequestWithContext(traced, method, strings.TrimSuffix(address.URL, "/")+path, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("ask the engine: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	if address.Key != "" {
		request.Header.Set("Authorization", "Bearer "+address.Key)
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil && reused.Load() && ctx.Err() == nil {
		return c.open(ctx, path, body) // llama-server closes a connection after a stream without saying so
	} else if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if response.StatusCode != http.StatusOK {
		defer func() { _ = response.Body.Close() }()
		answer, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
		if response.StatusCode == http.StatusServiceUnavailable {
			c.failed.Store(time.Now().UnixMilli())
		}
		return nil, refusal(response.StatusCode, answer, response.Header)
	}
	c.failed.Store(0)
	return response, nil
}

// Get returns the engine's answer to a GET, or to a POST if there is a body.
func (c *Client) Get(ctx context.Context, path string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.stall(), errStalled)
	defer cancel()
	response, err := c.open(ctx, path, body)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	return answer, nil
}

// call is Get with the answer decoded into out.
func (c *Client) call(ctx context.Context, path string, body []byte, out any) error {
	answer, err := c.Get(ctx, path, body)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(answer, out); err != nil {
		return notLlama(err)
	}
	return nil
}
