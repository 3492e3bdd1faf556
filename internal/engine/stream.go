package engine

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"time"

	"precis/internal/chat"
)

// Call is a request with what the queue needs to know of it.
type Call struct {
	Request
	Size       int         // tokens that it may take in the engine's buffer: the prompt and the likely reply
	Background bool        // nobody waits for it, so it ends with ErrYielded rather than delay another
	Emit       func(Delta) // called as the reply arrives, from the caller's goroutine; may be nil
	// Relay, if set, gets each of the engine's events as it came. An error from it ends the call.
	// Like Emit it must not wait for a client, since the call keeps its place in the engine meanwhile.
	Relay func(event []byte) error
	// Owner names the conversation, and Edited says that its prompt no longer extends the cached one.
	Owner  string
	Edited bool
}

// Delta is one piece of news about a running call.
type Delta struct {
	Text      string
	Reasoning string
	Progress  *Progress
}

// Progress says how far a call is from its first token.
type Progress struct {
	Place int `json:"place,omitempty"` // in the queue for the engine, from 1
	Read  int `json:"read,omitempty"`  // tokens of the prompt that the engine has read, besides those it had cached
	Total int `json:"total,omitempty"` // tokens that it must read
}

// Complete runs a call when its turn comes and returns the reply. With an error, it returns what had arrived.
func (c *Client) Complete(ctx context.Context, call Call) (chat.Message, error) {
	if call.Emit == nil {
		call.Emit = func(Delta) {}
	}
	const attempts = 3
	for attempt := 1; ; attempt++ {
		r := &reply{emit: call.Emit}
		err := c.attempt(ctx, call, r)
		if err == nil || r.begun() || attempt == attempts || !c.mend(ctx, &call, err) {
			return r.message(), err
		}
	}
}

// longestWait is the most that a Retry-After is waited for. Past it, the user is told.
const longestWait = 2 * time.Minute

// mend does what a refusal asks for, and reports whether the call is worth sending again.
func (c *Client) mend(ctx context.Context, call *Call, err error) bool {
	switch r := new(Refusal); {
	case crowded(err):
		call.Size = math.MaxInt32 // next time, alone
		return true
	case !errors.As(err, &r):
	case strings.Contains(r.Message, "max_completion_tokens") && Overflow(err) == nil:
		return !c.renames.Swap(true)
	case 0 < r.Wait && r.Wait <= longestWait && !call.Background:
		call.Emit(Delta{Progress: &Progress{Place: 1}})
		select {
		case <-time.After(r.Wait):
			return true
		case <-ctx.Done():
		}
	}
	return false
}

// Outcome is how a call went.
type Outcome struct {
	Queued, Took time.Duration
	Usage        *chat.Usage
	Err          error
}

// Waiting returns how many calls wait for their turn.
func (c *Client) Waiting() int {
	c.gate.mu.Lock()
	defer c.gate.mu.Unlock()
	return len(c.gate.waiting)
}

func (c *Client) attempt(ctx context.Context, call Call, r *reply) (err error) {
	started := time.Now()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t := &ticket{size: call.Size}
	if call.Background {
		t.yield = cancel
	}
	if err := c.gate.enter(ctx, t, func(place int) { call.Emit(Delta{Progress: &Progress{Place: place}}) }); err != nil {
		return err
	}
	defer c.gate.leave(t)
	if queued := time.Since(started); c.Observe != nil {
		defer func() { c.Observe(Outcome{queued, time.Since(started), r.usage, err}) }()
	}

	watchdog := time.AfterFunc(c.stall(), func() { cancel(errStalled) })
	defer watchdog.Stop()
	if call.Options["stream"] == false {
		go c.watch(ctx, call.Model, func() { watchdog.Reset(c.stall()) })
	} else {
		call.Options = call.Options.With(Options{"stream": true, "return_progress": true, "stream_options": Options{"include_usage": true}})
	}
	if o, isOther := c.known(call.Model); isOther {
		call.Request = o.translate(call.Request, c.renames.Load())
		defer func() { c.correct(call.Request, cmp.Or(r.usage, &chat.Usage{}).Prompt, o.props.Settings.Window) }()
	} else {
		call.Options = c.stay(ctx, call).With(call.Options)
	}
	response, err := c.open(ctx, "/v1/chat/completions", call.Body())
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	var refused error
	err = readEvents(response.Body, strings.Contains(response.Header.Get("Content-Type"), "event-stream"), func(data []byte) bool {
		watchdog.Reset(c.stall())
		if refused = r.add(data); refused == nil && call.Relay != nil {
			refused = call.Relay(data)
		}
		return refused == nil
	})
	if refused != nil || r.finish != "" {
		return refused
	}
	if err == nil {
		err = io.ErrUnexpectedEOF
	}
	return c.unreachable(ctx, err)
}

// readEvents calls handle with the data of each server-sent event until it returns false.
// An answer that is no stream is one event.
func readEvents(body io.Reader, stream bool, handle func(data []byte) bool) error {
	if !stream {
		data, err := io.ReadAll(io.LimitReader(body, maxAnswer))
		if err == nil {
			handle(data)
		}
		return err
	}
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxAnswer)
	var data []byte
	for lines.Scan() {
		field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
		switch string(field) {
		case "data":
			data = append(append(data, value...), '\n')
		case "error": // older builds
			data = append(append(append(data, `{"error":`...), value...), '}')
		}
		if len(lines.Bytes()) > 0 {
			continue
		}
		if event := bytes.TrimSpace(data); len(event) > 0 && string(event) != "[DONE]" && !handle(event) {
			return nil
		}
		data = data[:0]
	}
	return lines.Err()
}
