package web

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/internal/server/bodies"
)

// The limits of sockets.
const (
	MaxSockets = 4096
	FrameRate  = 100 // a second on one socket
	frameBurst = 10 * FrameRate
	writeWait  = 30 * time.Second // how long a client may take over one frame before it is dropped
)

var errTooFast = chat.Errorf(chat.CodeBusy,
	"A socket may send %d frames a second. This one was ignored: send it again later.", FrameRate)

// socket is one WebSocket client. Only the goroutine in run uses its fields and writes to the connection.
type socket struct {
	*Server
	ctx  context.Context
	end  context.CancelFunc
	conn *websocket.Conn

	c           *live.Conversation // nil until it opens one, and once that is deleted
	deleted     string             // the id of that one
	events      <-chan *live.Event
	unsubscribe func()
	place       agent.Place // where its client's next message would go

	// What the client has been told.
	seq        int // the last entry
	state      live.State
	lastHealth health
	reply      streamingReply
}

// incoming is a request from the client. If refusal is set, the request is only answered with that error.
type incoming struct {
	request *frame.Request
	refusal error
	share   *bodies.Share // the room that it takes until it has been handled
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	open := s.open.Add(1)
	defer s.open.Add(-1)
	if open > MaxSockets {
		text := fmt.Sprintf("%d sockets are open, which is the limit. Close some.", MaxSockets)
		http.Error(w, text, http.StatusServiceUnavailable)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // Guard checks the origin
	if err != nil {
		return // Accept has answered
	}
	defer func() { _ = conn.CloseNow() }() // it may be closed already
	conn.SetReadLimit(-1)                  // receive refuses a large frame without ending the socket

	ctx, end := context.WithCancel(r.Context())
	defer end()
	client := &socket{Server: s, ctx: ctx, end: end, conn: conn, state: live.Idle}
	defer client.closeConversation()
	requests := make(chan incoming)
	s.sockets.Go(func() { client.read(requests) })
	client.run(requests)
}

// read passes the client's requests on until the connection ends, and then ends the socket.
func (s *socket) read(requests chan<- incoming) {
	defer s.end()
	limiter := rate.NewLimiter(FrameRate, frameBurst)
	for {
		share := s.Bodies.Share()
		next, err := s.receive(share)
		if err != nil {
			share.Release()
			return
		}
		next.share = share
		if !limiter.Allow() {
			next.refusal = errTooFast
		}
		select {
		case requests <- next:
		case <-s.ctx.Done():
			share.Release()
			return
		}
	}
}

// receive reads one frame. It returns an error only if the connection failed.
func (s *socket) receive(share *bodies.Share) (incoming, error) {
	_, content, err := s.conn.Reader(s.ctx)
	if err != nil {
		return incoming{}, err
	}
	data, refusal := io.ReadAll(share.Reader(io.LimitReader(content, frame.MaxSize+1)))
	if refusal != nil && chat.Explain(refusal).Code != chat.CodeBusy {
		return incoming{}, refusal
	}
	if len(data) > frame.MaxSize {
		refusal = frame.ErrTooLarge
	}
	if refusal != nil {
		var skimmer frame.Skimmer
		_, err = io.Copy(&skimmer, io.MultiReader(bytes.NewReader(data), content))
		return incoming{request: skimmer.Request(), refusal: refusal}, err
	}
	request, refusal := frame.ParseRequest(data)
	return incoming{request: request, refusal: refusal}, nil
}

func (s *socket) run(requests <-chan incoming) {
	ticker := time.NewTicker(healthInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case next := <-requests:
			s.handle(next)
			next.share.Release()
		case event, ok := <-s.events:
			s.forward(event, ok)
		case <-s.reply.repaint:
			s.sendPartial()
		case <-ticker.C:
			s.checkHealth()
		}
	}
}

// checkHealth sends an idle conversation's gauge again if the engine or the defaults have changed. During a
// turn, which may be another client's, it only tells of an engine that is back.
func (s *socket) checkHealth() {
	switch {
	case s.c == nil:
	case s.state == live.Idle && s.health() != s.lastHealth:
		s.sendGauge()
	case s.state != live.Idle && s.lastHealth.engineError != "":
		s.sendEngine()
	}
}

func (s *socket) send(f frame.Frame) {
	ctx, cancel := context.WithTimeout(s.ctx, writeWait)
	defer cancel()
	line, err := frame.Encode(f)
	if err == nil {
		err = s.conn.Write(ctx, websocket.MessageText, line)
	}
	if err != nil {
		s.end()
	}
}
