package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/time/rate"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/frame"
	"precis/internal/live"
)

// writeWait is how long a client may take over one frame before it is dropped.
const writeWait = 30 * time.Second

// socket is one client. Only its run loop touches its fields, and writes to the connection.
type socket struct {
	*Server
	ctx  context.Context
	end  context.CancelFunc
	conn *websocket.Conn

	c         *live.Conversation // nil until it opens one
	events    <-chan *live.Event
	stop      func()
	seq       int // the last entry that it was sent
	state     live.State
	lastBeat  beat
	text      strings.Builder // of the reply that is arriving
	reasoning strings.Builder
	repaint   <-chan time.Time // set while the reply has grown since its HTML was sent
	pause     time.Duration    // before the next repaint
}

// arrival is a frame from the client, or why it is none.
type arrival struct {
	frame *frame.Request
	err   error
}

func (s *Server) accept(w http.ResponseWriter, r *http.Request) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	defer s.open.Add(-1)
	if s.open.Add(1) > MaxSockets {
		http.Error(w, fmt.Sprintf("%d sockets are open, which is the limit. Close some.", MaxSockets), http.StatusServiceUnavailable)
		return
	}
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // Guard has checked the origin
	if err != nil {
		return // Accept has answered
	}
	conn.SetReadLimit(-1) // read refuses a large frame without ending the socket
	ctx, end := context.WithCancel(r.Context())
	client := &socket{Server: s, ctx: ctx, end: end, conn: conn}
	arrivals := make(chan arrival)
	s.sockets.Go(func() { client.read(arrivals) })
	client.run(arrivals)
	client.leave()
	_ = conn.CloseNow() // it may be closed already
}

func (s *socket) read(arrivals chan<- arrival) {
	defer s.end()
	for limiter := rate.NewLimiter(FrameRate, 10*FrameRate); ; {
		_, content, err := s.conn.Reader(s.ctx)
		if err != nil {
			return
		}
		data, err := io.ReadAll(io.LimitReader(content, frame.MaxSize+1))
		next := arrival{new(frame.Request), frame.ErrTooLarge}
		if len(data) > frame.MaxSize {
			_, err = io.Copy(io.Discard, content)
		} else {
			next.frame, next.err = frame.ParseRequest(data)
		}
		if err != nil {
			return
		} else if !limiter.Allow() {
			next.err = chat.Errorf(chat.CodeBusy, "A socket may send %d frames a second. This one was ignored: send it again later.", FrameRate)
		}
		select {
		case arrivals <- next:
		case <-s.ctx.Done():
			return
		}
	}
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
		case <-s.repaint:
			s.sendPartial()
		case <-ticker.C:
			if s.c != nil && s.state == live.Idle && s.beat(s.ctx) != s.lastBeat {
				s.sendGauge()
			}
		}
	}
}

func (s *socket) handle(next arrival) {
	f, err := next.frame, next.err
	switch {
	case err != nil:
		s.sendError(err, f.Key)
		return
	case f.Type == "open":
		err = s.open(f)
	default:
		err = s.answer(f)
	}
	if err == nil {
		return
	}
	for range len(s.events) {
		event, ok := <-s.events
		s.take(event, ok)
	}
	if errors.Is(err, agent.ErrRepeated) {
		s.send(frame.Stored{Key: f.Key})
	} else {
		s.sendError(err, f.Key)
	}
	if (f.Type == "send" || f.Type == "edit") && s.c != nil && s.state == live.Idle {
		s.sendStatus() // the work of this send is over too
	}
}

func (s *socket) answer(f *frame.Request) error {
	result, asked, err := s.query(s.ctx, s.c, f)
	switch {
	case asked && err == nil:
		err = s.sendResult(f, result)
	case asked:
	case s.c == nil:
		err = errNotOpen
	case f.Dry:
		err = s.sendCost(f)
	default:
		err = s.act(s.ctx, s.c, f)
	}
	return err
}

func (s *socket) open(f *frame.Request) error {
	c, err := s.Hub.Open(s.ctx, f.Conversation)
	if err != nil {
		return err
	}
	s.leave()
	s.c, s.seq, s.lastBeat = c, max(f.After, 0), beat{}
	now := s.listen()
	s.send(frame.Opened{Conversation: c.ID, Status: s.status()})
	s.catchUp(now)
	s.Agent.Resume(c)
	return nil
}

func (s *socket) listen() live.Snapshot {
	now, events, stop := s.c.Listen()
	s.events, s.stop, s.state, s.seq = events, stop, now.State, min(s.seq, len(now.Log))
	return now
}

// take passes an event on. If the conversation has dropped this socket for being slow, it catches up from the log.
func (s *socket) take(event *live.Event, ok bool) {
	if ok {
		s.sendEvent(event)
		return
	}
	now := s.listen()
	if s.catchUp(now); now.State == live.Idle {
		s.sendStatus()
	}
}

func (s *socket) leave() {
	if s.c != nil {
		s.stop()
		s.c.Release()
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
