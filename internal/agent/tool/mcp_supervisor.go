package tool

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A dead server is restarted with exponential backoff, which is reset once it has stayed up for stableUptime.
const (
	firstBackoff = 250 * time.Millisecond
	maxBackoff   = time.Minute
	stableUptime = time.Minute

	restartWait = 10 * time.Second // how long a call waits for a server that is being restarted
	deathWait   = time.Second      // how long a failed call waits to learn whether its server has died
)

// session is a connection to one run of an MCP server.
type session struct {
	*mcp.ClientSession
	release func()        // closes the connection and ends the process
	ended   chan struct{} // closed when the supervisor has seen it end
}

// supervisor holds the session with a stdio MCP server, and restarts the server whenever it dies.
type supervisor struct {
	name   string
	dial   func(context.Context) (*session, error)
	logger *slog.Logger

	stop     context.CancelFunc
	watching sync.WaitGroup

	mu        sync.Mutex
	current   *session      // nil while the server is down
	restarted chan struct{} // closed when it is up again
}

// start supervises the first session and its successors, until close.
func (sup *supervisor) start(first *session) {
	ctx, stop := context.WithCancel(context.Background())
	sup.stop = stop
	sup.current = first
	sup.watching.Go(func() { sup.watch(ctx, first) })
}

func (sup *supervisor) close() {
	sup.stop()
	sup.watching.Wait()
}

func (sup *supervisor) watch(ctx context.Context, s *session) {
	backoff := firstBackoff
	for s != nil {
		began := time.Now()
		cause := sup.waitForExit(ctx, s)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) >= stableUptime {
			backoff = firstBackoff
		}
		sup.logger.Warn("an MCP server stopped, and will be restarted",
			"server", sup.name, "error", cause, "in", backoff)
		s, backoff = sup.restart(ctx, backoff)
	}
}

// waitForExit blocks until s ends or ctx is cancelled, and then marks the server as down and releases s.
func (sup *supervisor) waitForExit(ctx context.Context, s *session) error {
	cancel := context.AfterFunc(ctx, func() { _ = s.Close() })
	cause := s.Wait()
	cancel()
	sup.mu.Lock()
	sup.current = nil
	sup.restarted = make(chan struct{})
	sup.mu.Unlock()
	close(s.ended)
	s.release()
	return cause
}

// restart retries until it has a session or ctx ends. It also returns the next backoff.
func (sup *supervisor) restart(ctx context.Context, backoff time.Duration) (*session, time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return nil, 0
		case <-time.After(backoff):
		}
		backoff = min(2*backoff, maxBackoff)
		s, err := sup.dial(ctx)
		if err != nil {
			sup.logger.Warn("an MCP server could not be restarted", "server", sup.name, "error", err)
			continue
		}
		sup.logger.Info("an MCP server was restarted", "server", sup.name)
		sup.mu.Lock()
		sup.current = s
		close(sup.restarted)
		sup.mu.Unlock()
		return s, backoff
	}
}

// session returns the current session, after a short wait if the server is down.
func (sup *supervisor) session(ctx context.Context) (*session, error) {
	giveUp := time.After(restartWait)
	for {
		sup.mu.Lock()
		current := sup.current
		restarted := sup.restarted
		sup.mu.Unlock()
		if current != nil {
			return current, nil
		}
		select {
		case <-restarted:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-giveUp:
			return nil, fmt.Errorf("the MCP server %q is down, so the call was not made; the user should check it",
				sup.name)
		}
	}
}

// CallTool never retries: a call during which the server died may have had its effect.
func (sup *supervisor) CallTool(ctx context.Context, call *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	s, err := sup.session(ctx)
	if err != nil {
		return nil, err
	}
	result, err := s.CallTool(ctx, call)
	if err == nil {
		return result, nil
	}
	select {
	case <-s.ended:
		return nil, fmt.Errorf("the MCP server %q stopped during this call, and is being restarted; "+
			"the call may have had its effect, so check before repeating it", sup.name)
	case <-ctx.Done():
	case <-time.After(deathWait):
	}
	return nil, err
}
