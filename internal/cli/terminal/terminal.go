// Package terminal is a chat client for a terminal or a pipe. It uses only the WebSocket API of the server.
package terminal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"precis/internal/chat"
	"precis/internal/live/frame"
	"precis/internal/text/plain"
)

const (
	frameBuffer     = 1024 // frames that may arrive while the user types, before the server must wait
	replayedEntries = 11   // entries shown of a resumed conversation: about a screen
)

var errDisconnected = errors.New("the server went away; what was sent is kept, so resume when it is back")

// Chat is one run of the terminal client. Replies go to Out, and all else to Err.
type Chat struct {
	Server, Token string
	Conversation  string // empty starts a new one
	Project       string // the name of the one that a new conversation is in, if any
	Out, Err      io.Writer
	ReadLine      func(prompt string) (string, error)
	Interactive   bool // a person is there, to see the history and give approvals
	Interrupts    <-chan os.Signal

	conn    *websocket.Conn
	frames  chan frame.Frame // closed when the connection ends
	gauge   frame.Gauge
	failed  bool
	doubted string // the line that was last held back for starting like a command
	midLine bool   // the reply's last line is unfinished, so a note would break into it
}

// Run chats until the input ends. In a pipe, it fails if any turn did.
func (c *Chat) Run(ctx context.Context) error {
	if err := c.dial(ctx); err != nil {
		return err
	}
	defer func() { _ = c.conn.CloseNow() }()
	if err := c.open(ctx); err != nil {
		return err
	}
	if err := c.loop(ctx); err != nil {
		return err
	}
	c.note("Resume with: precis chat %s", c.Conversation)
	if c.failed && !c.Interactive {
		return errors.New("a turn failed")
	}
	return nil
}

func (c *Chat) loop(ctx context.Context) error {
	for {
		line, err := c.read()
		if errors.Is(err, io.EOF) || line == "/quit" {
			return nil
		}
		if err != nil {
			return err
		}
		request := c.requestFor(line)
		if request == nil {
			continue
		}
		switch request.Type {
		case frame.Move:
			c.move(ctx, *request)
			continue
		case frame.Models, frame.Setup, frame.Allow:
			c.chooseModel(ctx, *request)
			continue
		}
		// After a failed write, awaitIdle still shows what had arrived, and says that the server is gone.
		sendErr := c.send(ctx, *request)
		if err := errors.Join(sendErr, c.awaitIdle(ctx)); err != nil {
			return err
		}
	}
}

func (c *Chat) dial(ctx context.Context) error {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + c.Token}}}
	conn, response, err := websocket.Dial(ctx, c.Server+"/api/ws", options)
	if response != nil && response.StatusCode == http.StatusUnauthorized {
		return errors.New("the server wants its token; give it with --token or PRECIS_TOKEN")
	}
	if err != nil {
		return fmt.Errorf("no Précis answers at %s; start it, or give its address with --server", c.Server)
	}
	conn.SetReadLimit(-1)
	c.conn = conn
	c.frames = make(chan frame.Frame, frameBuffer)
	go c.receive(ctx)
	return nil
}

func (c *Chat) receive(ctx context.Context) {
	defer close(c.frames)
	for {
		_, data, err := c.conn.Read(ctx)
		if err != nil {
			return
		}
		f, err := frame.Decode(data)
		if err != nil {
			return
		}
		c.frames <- f
	}
}

func (c *Chat) send(ctx context.Context, request frame.Request) error {
	return wsjson.Write(ctx, c.conn, request)
}

// open opens the conversation and, if interactive, shows its last entries.
func (c *Chat) open(ctx context.Context) error {
	request := frame.Request{Type: frame.Open, Conversation: c.Conversation, Project: c.Project}
	if err := c.send(ctx, request); err != nil {
		return err
	}
	var past []frame.Entry
	for f := range c.frames {
		switch f := f.(type) {
		case frame.Error:
			if f.Code == chat.CodeNotAllowed { // it is open, and waits for that
				c.showError(f)
				return nil
			}
			return errors.New(plain.Harmless(f.Text))
		case frame.Opened:
			c.Conversation = f.Conversation
		case frame.Entry:
			if c.Interactive {
				past = append(past, f)
				past = past[max(len(past)-replayedEntries, 0):]
			}
		case frame.Gauge, frame.Engine: // one of them ends the server's answer
			for _, entry := range past {
				c.replay(entry)
			}
			c.show(f)
			return nil
		}
	}
	return errDisconnected
}

// awaitIdle shows frames until the work that the last request began is over, or the request is refused.
func (c *Chat) awaitIdle(ctx context.Context) error {
	begun := false
	for {
		f, err := c.next(ctx)
		if err != nil {
			return err
		}
		c.show(f)
		switch f := f.(type) {
		case frame.Approval:
			err = c.answerApproval(ctx, f)
		case frame.Error:
			if !begun {
				return nil
			}
		case frame.Status:
			if begun && f.Idle() {
				return nil
			}
			begun = !f.Idle()
		}
		if err != nil {
			return err
		}
	}
}

// next waits for a frame. An interrupt meanwhile stops the reply.
func (c *Chat) next(ctx context.Context) (frame.Frame, error) {
	for {
		select {
		case <-c.Interrupts:
			if err := c.send(ctx, frame.Request{Type: frame.Stop}); err != nil {
				return nil, err
			}
		case f, ok := <-c.frames:
			if !ok {
				return nil, errDisconnected
			}
			return f, nil
		}
	}
}

func (c *Chat) answerApproval(ctx context.Context, approval frame.Approval) error {
	if approval.Question == nil {
		return nil // it was withdrawn
	}
	return c.send(ctx, frame.Request{Type: frame.Approve, ID: approval.ID, Allow: c.askApproval(approval.Question)})
}
