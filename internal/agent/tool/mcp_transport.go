package tool

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"precis/internal/platform/process"
)

// dial connects to the server. For a URL it tries streamable HTTP and then SSE, since most files do not say which.
func (s *MCPServer) dial(ctx context.Context) (*session, error) {
	isSSE := strings.EqualFold(s.Type, "sse")
	opened, err := s.open(ctx, isSSE)
	if err == nil {
		return opened, nil
	}
	if s.URL != "" && !isSSE && !errors.Is(err, context.Canceled) { // after a timeout, do not wait again
		if opened, failure := s.open(ctx, true); failure == nil {
			return opened, nil
		}
	}
	return nil, s.explain(err)
}

func (s *MCPServer) open(ctx context.Context, isSSE bool) (*session, error) {
	ctx, cancel := context.WithCancel(ctx) // an SSE stream ends with the context that opened it
	defer time.AfterFunc(connectTimeout, cancel).Stop()
	transport, endProcess := s.transport(isSSE)
	connection, err := mcp.NewClient(&mcp.Implementation{Name: "precis"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		endProcess()
		cancel()
		return nil, err
	}
	release := func() {
		_ = connection.Close() // the server may have gone first
		endProcess()
		cancel()
	}
	return &session{
		ClientSession: connection, release: release, lost: make(chan error, 1), ended: make(chan struct{}),
	}, nil
}

// transport returns the server's transport, and a function that ends its process, if it has one.
func (s *MCPServer) transport(isSSE bool) (_ mcp.Transport, end func()) {
	switch {
	case s.URL != "" && isSSE:
		return &mcp.SSEClientTransport{Endpoint: s.URL, HTTPClient: &http.Client{Transport: s}}, func() {}
	case s.URL != "":
		return &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: &http.Client{Transport: s}}, func() {}
	}
	command := process.Command(context.Background(), s.Command, s.Args...)
	command.Dir = s.Dir
	command.Stderr = &s.stderr
	command.WaitDelay = pipeWait
	command.Env = Environment()
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return tiedTransport{&mcp.CommandTransport{Command: command}}, func() { process.End(command) }
}

// tiedTransport starts a server that ends when this process does.
type tiedTransport struct{ *mcp.CommandTransport }

func (t tiedTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	defer process.Tie(t.Command)
	return t.CommandTransport.Connect(ctx)
}

// RoundTrip adds the server's headers to a request, unless it was redirected to another host.
func (s *MCPServer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range s.Headers {
		if mayAddHeader(r, name, value) {
			r.Header.Set(name, value)
		}
	}
	response, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		noteStatus(r.Context(), response.StatusCode)
	}
	return response, err
}

// mayAddHeader reports whether r is a first request, or a redirect within its host from one that had the header.
func mayAddHeader(r *http.Request, name, value string) bool {
	if r.Response == nil {
		return true
	}
	before := r.Response.Request
	return before.URL.Host == r.URL.Host && before.Header.Get(name) == value
}
