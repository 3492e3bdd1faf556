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

// socket is one client. Only its run loop touches its fields, and writes to the connection.
type socket struct {
	*Server
	ctx  context.Context
	end  context.CancelFunc
	conn *websocket.Conn

	c             *live.Conversation // nil until it opens one, and once that is deleted
	deleted       string             // the id of that one
	events        <-chan *live.Event
	stopListening func()
	place         agent.Place // where its client's next message would go

	// What the client has been told.
	seq      int // the last entry
	state    live.State
	lastBeat beat
	reply    arriving
}

// arrival is a request from the client, and why it is refused, if it is.
type arrival struct {
	request *frame.Request
	refusal error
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
	defer client.leave()
	arrivals := make(chan arrival)
	s.sockets.Go(func() { client.read(arrivals) })
	client.run(arrivals)
}

// read passes the client's requests on until the connection ends, and then ends the socket.
func (s *socket) read(arrivals chan<- arrival) {
	defer s.end()
	limiter := rate.NewLimiter(FrameRate, frameBurst)
	for {
		next, err := s.receive()
		if err != nil {
			return
		}
		if !limiter.Allow() {
			next.refusal = errTooFast
		}
		select {
		case arrivals <- next:
		case <-s.ctx.Done():
			return
		}
	}
}

// receive waits for a frame. Its error is the connection's.
func (s *socket) receive() (arrival, error) {
	_, content, err := s.conn.Reader(s.ctx)
	if err != nil {
		return arrival{}, err
	}
	data, err := io.ReadAll(io.LimitReader(content, frame.MaxSize+1))
	if err != nil {
		return arrival{}, err
	}
	if len(data) > frame.MaxSize {
		var skimmer frame.Skimmer
		_, err = io.Copy(&skimmer, io.MultiReader(bytes.NewReader(data), content))
		return arrival{request: skimmer.Request(), refusal: frame.ErrTooLarge}, err
	}
	request, refusal := frame.ParseRequest(data)
	return arrival{request: request, refusal: refusal}, nil
}

func (s *socket) run(arrivals <-chan arrival) {
	ticker := time.NewTicker(pulsePeriod)
	defer ticker.Stop()
	for {
		select {
		case <-s.ctx.Done():
			return
		case next := <-arrivals:
			s.handle(next)
		case event, ok := <-s.events:
			s.take(event, ok)
		case <-s.reply.repaint:
			s.sendPartial()
		case <-ticker.C:
			s.checkPulse()
		}
	}
}

// checkPulse sends an idle conversation's gauge again if the engine or the defaults have changed.
func (s *socket) checkPulse() {
	if s.c != nil && s.state == live.Idle && s.beat(s.ctx) != s.lastBeat {
		s.sendGauge()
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
