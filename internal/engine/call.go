package engine

import (
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"time"

	"precis/internal/chat"
)

const (
	// mostAttempts allows for two refusals that can be mended, such as a rate limit and then a full buffer.
	// One that names a field to leave out is not counted, since each field is learned only once.
	mostAttempts = 3
	// longestWait is the most that a Retry-After is waited for. Past it, the user is told.
	longestWait = 2 * time.Minute
	// alone is the size of a call that shares the engine's buffer with no other.
	alone = math.MaxInt32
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

	ModelID string // the chat.Model's
	// Forks start as the messages do up to where a later prompt will differ, in that order. Each gets a checkpoint.
	Forks [][]chat.Message
	// Resumes says that the edit counted on the last of those.
	Resumes bool
	// Restore, if set, is called first if the engine has not served the owner since it started.
	Restore func(Restorer)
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

// Outcome is how a call went.
type Outcome struct {
	Queued, Took time.Duration
	Usage        *chat.Usage
	Err          error
}

// Waiting returns how many calls wait for their turn.
func (c *Client) Waiting() int { return c.gate.length() }

// Complete runs a call when its turn comes and returns the reply. With an error, it returns what had arrived.
func (c *Client) Complete(ctx context.Context, call Call) (chat.Message, error) {
	if call.Emit == nil {
		call.Emit = func(Delta) {}
	}
	s, err := c.locate()
	if err != nil {
		return chat.Message{Role: chat.Assistant}, err
	}
	call.staleThoughts = s.stale.Contains(call.Owner)
	for attempt := 1; ; attempt++ {
		r := &reply{emit: call.Emit, paid: s.paid()}
		known := s.refusedBy(call.Model)
		err := s.attempt(ctx, call, r)
		refusal, refused := errors.AsType[*Refusal](err)
		switch {
		case !refused, r.begun(), errors.Is(err, ErrMayBeBilled):
			return r.message(), err
		case s.learnFrom(refusal, &call, known):
			attempt--
		case attempt == mostAttempts, !s.mend(ctx, &call, refusal):
			return r.message(), err
		}
	}
}

// mend does what a refusal asks for, and reports whether the call is worth sending again.
func (s *site) mend(ctx context.Context, call *Call, r *Refusal) bool {
	switch {
	case r.crowded():
		call.Size = alone
		return true
	case 0 < r.Wait && r.Wait <= longestWait && !call.Background:
		call.queued(1)
		return pause(ctx, r.Wait) == nil
	default:
		return false
	}
}

func (call Call) queued(place int) { call.Emit(Delta{Progress: &Progress{Place: place}}) }

func pause(ctx context.Context, wait time.Duration) error {
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// attempt waits for the call's turn, and runs it once.
func (s *site) attempt(ctx context.Context, call Call, r *reply) error {
	started := time.Now()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t := &ticket{size: call.Size}
	if call.Background && !s.paid() { // a service has room for both, and would bill the one that was given up
		t.yield = cancel
	}
	if err := s.client.gate.enter(ctx, t, call.queued); err != nil {
		return err
	}
	defer s.client.gate.leave(t)
	queued := time.Since(started)
	err := s.run(ctx, call, r)
	if observe := s.client.Observe; observe != nil {
		observe(Outcome{Queued: queued, Took: time.Since(started), Usage: r.usage, Err: err})
	}
	return err
}

// run sends a call in the form that its engine takes, and ends it if the engine stalls.
func (s *site) run(ctx context.Context, call Call, r *reply) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(s.client.stall(), func() { cancel(errStalled) })
	defer watchdog.Stop()
	alive := func() { watchdog.Reset(s.client.stall()) }

	if call.wantsWhole() {
		stop := s.startWatch(ctx, call.Model, alive)
		defer stop()
	} else {
		call.Options = call.Options.With(Options{
			"stream":          true,
			"return_progress": true,
			"stream_options":  Options{"include_usage": true},
		})
	}

	d, isOther := s.other(call.Model)
	if !isOther {
		onSlot := s.stay(ctx, call).With(s.restore(ctx, call))
		alive()
		onSlot = s.plant(ctx, call, onSlot, r, alive)
		call.Options = onSlot.With(call.Options).With(objectSchema(call.Request))
		return s.exchange(ctx, call, call.Body(), r, alive)
	}
	return s.runOther(ctx, d, call, r, alive)
}

// runOther sends a call to an engine other than llama-server, and learns from its count of the prompt.
func (s *site) runOther(ctx context.Context, d description, call Call, r *reply, alive func()) (err error) {
	if s.knownMaker() == Anthropic {
		err = s.exchangeAnthropic(ctx, d, call, r, alive)
	} else {
		call.Request = s.translate(d, call.Request)
		err = s.exchange(ctx, call, call.bodyWith(s.otherMessages(d, call.Request)), r, alive)
	}
	if r.usage != nil {
		s.correct(call.Request, r.usage.Prompt, d.props.Settings.Window)
	}
	if d.unlisted && d.name == s.Name && s.knownMaker() != Anthropic && refusedWith(err, http.StatusNotFound) {
		if all, unread := s.list(ctx); unread == nil {
			return missing(d.name, all.names())
		}
	}
	return err
}

// exchange sends a call and gathers its reply. It calls alive at each event.
func (s *site) exchange(ctx context.Context, call Call, body []byte, r *reply, alive func()) error {
	open, explain := s.open, s.unreachable
	if s.paid() {
		open, explain = s.openPaid, s.brokeOff
	}
	response, err := open(ctx, "/v1/chat/completions", body, nil)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	broken, err := readReply(response, alive, func(event []byte) error { return call.take(event, r) })
	if err != nil {
		return err
	}
	if r.finish != "" {
		return nil // the reply is whole, whatever became of the connection after it
	}
	return explain(ctx, broken)
}

// readReply calls alive and take at each event of a response, and stops with err if take does. Otherwise broken is how
// the stream ended, which is a failure only if the caller finds the reply unfinished.
func readReply(response *http.Response, alive func(), take func(event []byte) error) (broken, err error) {
	for event, cut := range events(response) {
		if cut != nil {
			return cut, nil
		}
		alive()
		if err := take(event); err != nil {
			return nil, err
		}
	}
	return io.ErrUnexpectedEOF, nil
}

func (call Call) take(event []byte, r *reply) error {
	event, err := r.add(event)
	if err != nil || call.Relay == nil {
		return err
	}
	return call.Relay(event)
}
