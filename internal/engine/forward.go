package engine

import (
	"context"
	"io"
	"net/http"
	"strings"
	"time"
)

// Foreign is a client's request to one of the engine's routes that has nothing to do with a conversation.
type Foreign struct {
	Path        string
	Model       string // as the body names it
	ContentType string
	Body        []byte
	Size        int // tokens that it may take in the engine's buffer; with 0 it needs no slot, and does not queue
}

// Forward sends a request as it is, under the engine's own key, and has read take the answer, whatever its status.
func (c *Client) Forward(ctx context.Context, foreign Foreign, read func(*http.Response) error) error {
	s, err := c.locate()
	if err != nil {
		return err
	}
	if foreign.Size > 0 {
		t := &ticket{size: foreign.Size}
		if err := c.gate.enter(ctx, t, func(int) {}); err != nil {
			return err
		}
		defer c.gate.leave(t)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.stall(), func() { cancel(errStalled) })
	defer watchdog.Stop()

	response, err := s.forward(ctx, foreign)
	if err != nil {
		return err
	}
	body := response.Body
	defer func() { _ = body.Close() }()
	if response.StatusCode == http.StatusUnauthorized { // it is our key that is wrong, and a service may quote it
		return s.refusal(response.StatusCode, nil, response.Header)
	}
	response.Body = watched{ReadCloser: body, alive: func() { watchdog.Reset(c.stall()) }}
	return read(response)
}

func (s *site) forward(ctx context.Context, foreign Foreign) (*http.Response, error) {
	path := foreign.Path
	if !strings.HasPrefix(path, "/v1/") {
		path = s.upstream(foreign.Model) + path
	}
	for {
		request, err := s.newRequest(ctx, path, foreign.Body, nil)
		if err != nil {
			return nil, err
		}
		if strings.HasPrefix(foreign.ContentType, "multipart/") { // anything else is JSON, whatever curl calls it
			request.Header.Set("Content-Type", foreign.ContentType)
		}
		response, sent, err := s.send(request)
		if err == nil {
			return response, nil
		}
		if !sent.reused || sent.whole && s.paid() || ctx.Err() != nil { // as in open, a kept connection may have been closed
			return nil, s.unreachable(ctx, err)
		}
	}
}

// watched is an answer that tells of each read.
type watched struct {
	io.ReadCloser
	alive func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.alive()
	return w.ReadCloser.Read(p)
}
