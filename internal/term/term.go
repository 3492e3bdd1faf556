// Package term is a chat in a terminal, or in a pipe. It knows the server only by its WebSocket API.
package term

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"precis/internal/chat"
	"precis/internal/plain"
)

// Help lists the commands.
const Help = "/compact  /pin NOTE  /audit QUESTION  /regenerate  /continue  /retry  /quit. Ctrl-C stops a reply; a line that ends in \\ goes on."

// Chat is one session. Replies go to Out, and all else to Err.
type Chat struct {
	Server, Token string
	Conversation  string // empty starts a new one
	Out, Err      io.Writer
	ReadLine      func(prompt string) (string, error)
	Interactive   bool // a person is there, to see the history and give approvals
	Interrupts    <-chan os.Signal

	conn   *websocket.Conn
	frames chan frame
	gauge  frame
	failed bool
}

type frame struct {
	Type, Kind, Role, Text, State, Conversation, ID, Name, Arguments, Tool, Ending string
	Used, Window, Before, After                                                    int
	Exact, Ready                                                                   bool
	Calls                                                                          []chat.Call
	Passages                                                                       []chat.Passage
}

type object = map[string]any

// Run chats until the input ends. In a pipe, it fails if any turn did.
func (c *Chat) Run(ctx context.Context) error {
	if err := c.dial(ctx); err != nil {
		return err
	}
	defer func() { _ = c.conn.CloseNow() }()
	if err := c.open(ctx); err != nil {
		return err
	}
	for {
		line, err := c.read()
		if errors.Is(err, io.EOF) || line == "/quit" {
			break
		} else if err != nil {
			return err
		}
		if f := c.frameFor(line); f != nil {
			if err := errors.Join(wsjson.Write(ctx, c.conn, f), c.follow(ctx)); err != nil {
				return err
			}
		}
	}
	if c.note("Resume with: precis chat %s", c.Conversation); c.failed && !c.Interactive {
		return errors.New("a turn failed")
	}
	return nil
}

func (c *Chat) dial(ctx context.Context) error {
	conn, response, err := websocket.Dial(ctx, c.Server+"/api/ws", &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + c.Token}}})
	if response != nil && response.StatusCode == http.StatusUnauthorized {
		return errors.New("the server wants its token; give it with --token or PRECIS_TOKEN")
	} else if err != nil {
		return fmt.Errorf("no Précis answers at %s; start it, or give its address with --server", c.Server)
	}
	conn.SetReadLimit(-1)
	c.conn, c.frames = conn, make(chan frame, 1024)
	go func() {
		defer close(c.frames)
		for f := (frame{}); wsjson.Read(ctx, conn, &f) == nil; f = (frame{}) {
			c.frames <- f
		}
	}()
	return nil
}

// open opens the conversation, and shows a person its end.
func (c *Chat) open(ctx context.Context) error {
	const shown = 10
	if err := wsjson.Write(ctx, c.conn, object{"type": "open", "conversation": c.Conversation}); err != nil {
		return err
	}
	var past []frame
	for f := range c.frames {
		switch f.Type {
		case "error":
			return errors.New(plain.Harmless(f.Text))
		case "opened":
			c.Conversation = f.Conversation
		case "entry":
			past = append(past[max(len(past)-shown, 0):], f)
		case "gauge", "engine":
			for i := 0; c.Interactive && i < len(past); i++ {
				c.replay(past[i])
			}
			c.show(f)
			return nil
		}
	}
	return errGone
}

var errGone = errors.New("the server went away; what was sent is kept, so resume when it is back")

func (c *Chat) read() (string, error) {
	prompt := "> "
	if g := c.gauge; g.Window > 0 {
		const cells = 10
		full := min(cells*g.Used/g.Window, cells)
		prompt = fmt.Sprintf("[%s%s %s/%s] > ", strings.Repeat("█", full), strings.Repeat("░", cells-full), chat.Number(g.Used), chat.Number(g.Window))
	}
	text, err := c.ReadLine(prompt)
	for strings.HasSuffix(text, `\`) && err == nil {
		var more string
		more, err = c.ReadLine("… ")
		text = text[:len(text)-1] + "\n" + more
	}
	return strings.TrimSpace(text), err
}

func (c *Chat) frameFor(line string) object {
	switch command, rest, _ := strings.Cut(line, " "); command {
	case "":
		return nil
	case "/help":
		c.note(Help)
		return nil
	case "/compact", "/pin", "/regenerate", "/continue", "/retry":
		return object{"type": command[1:], "text": rest}
	case "/audit":
		return object{"type": "send", "text": rest, "audit": true}
	}
	return object{"type": "send", "text": line}
}

// follow shows frames until the work is over.
func (c *Chat) follow(ctx context.Context) (err error) {
	for working := false; err == nil; {
		select {
		case <-c.Interrupts:
			err = wsjson.Write(ctx, c.conn, object{"type": "stop"})
		case f, ok := <-c.frames:
			if !ok {
				return errGone
			}
			if c.show(f); f.Type == "approval" && f.ID != "" {
				err = wsjson.Write(ctx, c.conn, object{"type": "approve", "id": f.ID, "allow": c.allows(f)})
			}
			if working && f.State == "idle" || !working && f.Type == "error" {
				return nil
			}
			working = working || f.Type == "status" && f.State != "idle"
		}
	}
	return err
}

func (c *Chat) allows(f frame) bool {
	if c.note("The model wants to run %s %s", f.Name, f.Arguments); !c.Interactive {
		c.note("Denied, since nobody is there to ask.")
		return false
	}
	answer, _ := c.ReadLine("Allow? [y/N] ") // no answer is no
	return strings.EqualFold(strings.TrimSpace(answer), "y") || strings.EqualFold(strings.TrimSpace(answer), "yes")
}
