package tool

import (
	"cmp"
	"context"
	"errors"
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
)

// supervisor holds the session with an MCP server, and opens another whenever that ends, which for a stdio server
// means starting it again. It never sends a call twice.
type supervisor struct {
	name    string
	dial    func(context.Context) (*session, error) // its errors are explained already
	explain func(error) error                       // makes an error fit for the log
	logger  *slog.Logger

	stop     context.CancelFunc
	watching sync.WaitGroup
	wanted   chan struct{} // a call waits for the server, which cuts the backoff short

	mu        sync.Mutex
	current   *session      // nil while the server is down
	restarted chan struct{} // closed when it is up again
}

// start supervises the first session and its successors, until close.
func (sup *supervisor) start(first *session) {
	ctx, stop := context.WithCancel(context.Background())
	sup.stop = stop
	sup.wanted = make(chan struct{}, 1)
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
		sup.logger.Warn("an MCP server stopped, and will be reconnected",
			"server", sup.name, "error", sup.explain(cause), "in", backoff)
		s, backoff = sup.restart(ctx, backoff)
	}
}

// waitForExit blocks until s ends or is lost, or ctx is cancelled. It then marks the server as down and releases s.
func (sup *supervisor) waitForExit(ctx context.Context, s *session) (cause error) {
	exited := make(chan error, 1)
	go func() { exited <- s.Wait() }() // release makes it return
	select {
	case cause = <-exited:
	case cause = <-s.lost:
	case <-ctx.Done():
	}
	sup.mu.Lock()
	sup.current = nil
	sup.restarted = make(chan struct{})
	sup.mu.Unlock()
	close(s.ended)
	s.release()
	return cmp.Or(cause, errors.New("it closed the connection"))
}

// restart retries until it has a session or ctx ends. It also returns the next backoff.
func (sup *supervisor) restart(ctx context.Context, backoff time.Duration) (*session, time.Duration) {
	logged := "" // a server may be down for days, so a failure is logged only when it changes
	for {
		select {
		case <-ctx.Done():
			return nil, 0
		case <-sup.wanted:
			backoff = firstBackoff
		case <-time.After(backoff):
			backoff = min(2*backoff, maxBackoff)
		}
		s, err := sup.dial(ctx)
		if err == nil {
			sup.resume(s)
			return s, backoff
		}
		if ctx.Err() == nil && err.Error() != logged {
			logged = err.Error()
			sup.logger.Warn("an MCP server could not be reconnected", "server", sup.name, "error", err)
		}
	}
}

func (sup *supervisor) resume(s *session) {
	sup.logger.Info("an MCP server was reconnected", "server", sup.name)
	sup.mu.Lock()
	defer sup.mu.Unlock()
	sup.current = s
	close(sup.restarted)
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
		case sup.wanted <- struct{}{}:
		default: // another call has asked
		}
		select {
		case <-restarted:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-giveUp:
			return nil, fmt.Errorf("the MCP server %q is down, so the call was not made; "+
				"the user can read why in Précis's log", sup.name)
		}
	}
}

// liveSession is session, but replaces one that the server no longer knows.
func (sup *supervisor) liveSession(ctx context.Context) (*session, error) {
	s, err := sup.session(ctx)
	if err != nil || !s.isLost(ctx) {
		return s, err
	}
	<-s.ended // the supervisor closes it at once
	return sup.session(ctx)
}

// CallTool never retries: a call during which the server died may have had its effect.
func (sup *supervisor) CallTool(ctx context.Context, call *mcp.CallToolParams) (*mcp.CallToolResult, error) {
	s, err := sup.liveSession(ctx)
	if err != nil {
		return nil, err
	}
	result, err := s.CallTool(ctx, call)
	if err == nil || !s.isLost(ctx) && !s.endsSoon(ctx) {
		return result, err
	}
	return nil, fmt.Errorf("the MCP server %q stopped during this call, and is being reconnected; "+
		"the call may have had its effect, so check before repeating it", sup.name)
}
