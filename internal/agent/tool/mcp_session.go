package tool

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// The wait before a server is started again doubles with each failure, and starts over once one has lived a while.
const (
	firstBackoff   = 250 * time.Millisecond
	longestBackoff = time.Minute
	steadyLife     = time.Minute

	restartWait = 10 * time.Second // how long a call waits for a server that is being restarted
	deathWait   = time.Second      // how long after a failed call the end of its server may become known
)

// session is a connection to one run of an MCP server.
type session struct {
	*mcp.ClientSession
	release func()        // frees what is left of it
	ended   chan struct{} // closed once its keeper knows that it is over
}

// keeper keeps a session with a stdio MCP server, which it starts again whenever it dies.
type keeper struct {
	name   string
	dial   func(context.Context) (*session, error)
	logger *slog.Logger

	stop     context.CancelFunc
	watching sync.WaitGroup

	mu      sync.Mutex
	current *session      // nil while the server is down
	back    chan struct{} // closed when it is up again
}

// start takes over the first session, until close.
func (k *keeper) start(first *session) {
	ctx, stop := context.WithCancel(context.Background())
	k.stop = stop
	k.current = first
	k.watching.Go(func() { k.watch(ctx, first) })
}

func (k *keeper) close() {
	k.stop()
	k.watching.Wait()
}

func (k *keeper) watch(ctx context.Context, s *session) {
	backoff := firstBackoff
	for s != nil {
		began := time.Now()
		cause := k.outlive(ctx, s)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) >= steadyLife {
			backoff = firstBackoff
		}
		k.logger.Warn("an MCP server stopped, and will be restarted", "server", k.name, "error", cause, "in", backoff)
		s, backoff = k.restart(ctx, backoff)
	}
}

// outlive returns when s has ended, by itself or with ctx, and has been put away.
func (k *keeper) outlive(ctx context.Context, s *session) error {
	cancel := context.AfterFunc(ctx, func() { _ = s.Close() })
	cause := s.Wait()
	cancel()
	k.mu.Lock()
	k.current = nil
	k.back = make(chan struct{})
	k.mu.Unlock()
	close(s.ended)
	s.release()
	return cause
}

// restart tries until it has a session or ctx ends. It also returns the wait before the restart after this one.
func (k *keeper) restart(ctx context.Context, backoff time.Duration) (*session, time.Duration) {
	for {
		select {
		case <-ctx.Done():
			return nil, 0
		case <-time.After(backoff):
		}
		backoff = min(2*backoff, longestBackoff)
		s, err := k.dial(ctx)
		if err != nil {
			k.logger.Warn("an MCP server could not be restarted", "server", k.name, "error", err)
			continue
		}
		k.logger.Info("an MCP server was restarted", "server", k.name)
		k.mu.Lock()
		k.current = s
		close(k.back)
		k.mu.Unlock()
		return s, backoff
	}
}

// session returns the current session, after a short wait if the server is down.
func (k *keeper) session(ctx context.Context) (*session, error) {
	giveUp := time.After(restartWait)
	for {
		k.mu.Lock()
		current := k.current
		back := k.back
		k.mu.Unlock()
		if current != nil {
			return current, nil
		}
		select {
		case <-back:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-giveUp:
			return nil, fmt.Errorf("the MCP server %q is down, so the call was not made; the user should check it", k.name)
		}
	}
}

// CallTool makes a call once. One that meets the server's death is not repeated, since it may have had its effect.
func (k *keeper) CallTool(ctx context.Context, call *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	s, err := k.session(ctx)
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
			"the call may have had its effect, so check before repeating it", k.name)
	case <-ctx.Done():
	case <-time.After(deathWait):
	}
	return nil, err
}
