package engine

import (
	"context"
	"io"
	"net/http"
	"strings"

	"precis/internal/engine/backend"
)

// RawRequest is a proxy client's request to a route of the engine that has nothing to do with a conversation.
type RawRequest struct {
	Path        string
	Model       string // as the body names it
	ContentType string
	Body        []byte
	Size        int // tokens that it may take in the KV cache; with 0 it needs no slot, and does not queue
}

// Forward sends a request unchanged, with the engine's own key, and passes the response to read whatever its status.
func (c *Client) Forward(ctx context.Context, r RawRequest, read func(*http.Response) error) error {
	e, err := c.locate()
	if err != nil {
		return err
	}
	if r.Size > 0 {
		var release func()
		if ctx, release, err = c.queue.acquire(ctx, r.Size, false, nil); err != nil {
			return err
		}
		defer release()
	}
	conn := e.backend().Conn()
	if !strings.HasPrefix(r.Path, "/v1/") {
		r.Path = conn.ModelPath(r.Model, r.Path)
	}
	header := http.Header{}
	if strings.HasPrefix(r.ContentType, "multipart/") { // anything else is JSON, whatever curl calls it
		header.Set("Content-Type", r.ContentType)
	}
	ctx, watchdog := backend.StartWatchdog(ctx, conn.Timeout)
	defer watchdog.Stop()
	response, err := conn.Forward(ctx, r.Path, r.Body, header)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	response.Body = watchedBody{ReadCloser: response.Body, watchdog: watchdog}
	return read(response)
}

// watchedBody resets a watchdog after each read.
type watchedBody struct {
	io.ReadCloser
	watchdog *backend.Watchdog
}

func (b watchedBody) Read(p []byte) (int, error) {
	defer b.watchdog.Reset()
	return b.ReadCloser.Read(p)
}
