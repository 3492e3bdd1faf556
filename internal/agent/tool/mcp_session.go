package tool

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	pingTimeout = 3 * time.Second // a server that takes longer to answer a ping is taken to be busy
	deathWait   = time.Second     // how long a failed call waits to learn whether its server has died
)

// session is a connection to one run of an MCP server.
type session struct {
	*mcp.ClientSession
	release func()        // closes the connection and ends the process
	lost    chan error    // takes the reason if the server is found to have forgotten it
	ended   chan struct{} // closed when the supervisor has seen it end
}

func (s *session) endsSoon(ctx context.Context) bool {
	select {
	case <-s.ended:
		return true
	case <-ctx.Done():
	case <-time.After(deathWait):
	}
	return false
}

// statusKey is the context key of an *atomic.Int32, in which RoundTrip notes the HTTP status of a request. The SDK's
// errors do not tell it.
type statusKey struct{}

func noteStatus(ctx context.Context, status int) {
	if noted, wanted := ctx.Value(statusKey{}).(*atomic.Int32); wanted {
		noted.Store(int32(status))
	}
}

// isLost reports whether an HTTP server is gone or has forgotten the session, as after a restart, and if so has the
// supervisor replace it. It asks with a ping, since a call that fails cannot safely be sent again. Only such sessions
// have an ID: the others end with their pipe or stream, or have no state to lose.
func (s *session) isLost(ctx context.Context) bool {
	if s.ID() == "" {
		return false
	}
	var status atomic.Int32
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, statusKey{}, &status), pingTimeout)
	defer cancel()
	err := s.Ping(ctx, nil)
	if err == nil || ctx.Err() != nil || !meansLost(int(status.Load()), err) {
		return false
	}
	select {
	case s.lost <- fmt.Errorf("its session is lost: %w", err):
	default: // another call has said so
	}
	return true
}

// meansLost judges a ping's failure. The status is 0 if there was no answer.
func meansLost(status int, err error) bool {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeMethodNotFound {
		return false // it only has no ping
	}
	// The specification wants 404 for an unknown session, but many servers answer 400.
	return status == 0 || status == http.StatusNotFound || status == http.StatusBadRequest
}
