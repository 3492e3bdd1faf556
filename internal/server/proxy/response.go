package proxy

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire"
	"precis/internal/wire/anthropic"
)

// response writes one JSON answer, or a stream of events.
type response struct {
	w       http.ResponseWriter
	started bool      // as a stream
	ended   bool      // as a whole
	heard   time.Time // when the client was last sent something
	inUse   sync.Mutex
	outbox
}

// alone runs use while nothing else uses the response, or the dialect that writes to it.
func (r *response) alone(use func()) {
	r.inUse.Lock()
	defer r.inUse.Unlock()
	use()
}

// tell adds to the answer's headers, unless it is too late.
func (r *response) tell(header http.Header) {
	r.alone(func() { maps.Copy(r.header(), header) })
}

func (r *response) header() http.Header {
	if r.started {
		return http.Header{} // it is too late, and the writer is the outbox's
	}
	return r.w.Header()
}

func (r *response) whole(status int, body []byte) {
	r.header().Set("Content-Type", "application/json")
	r.w.WriteHeader(status)
	r.ended = true
	_, _ = r.w.Write(body) // the client went away
}

// event sends one event, with a name unless that is empty.
func (r *response) event(name string, data []byte) error {
	if name != "" {
		name = "event: " + name + "\n"
	}
	return r.stream(fmt.Appendf(nil, "%sdata: %s\n\n", name, data))
}

// stream sends whole events, as they are written.
func (r *response) stream(events []byte) error {
	if !r.started {
		r.header().Set("Content-Type", "text/event-stream")
		r.header().Set("X-Accel-Buffering", "no")
		r.started = true
	}
	r.heard = time.Now()
	return r.put(r.w, events)
}

// refuse sends an error's body: as the answer, or as the last event of a stream that has begun.
func (r *response) refuse(status int, name string, body wire.Object) {
	if r.started {
		_ = r.event(name, wire.Encode(body)) // the client went away
	} else {
		r.whole(status, wire.Encode(body))
	}
}

// status returns the HTTP status that a client expects for err.
func status(err error) int {
	refusal := new(engine.APIError)
	paid := paidRefusal(err)
	switch known := chat.Explain(err); {
	case known == errTooLarge:
		return http.StatusRequestEntityTooLarge
	case known.Code == chat.CodeTooLarge, known.Code == chat.CodeBadRequest:
		return http.StatusBadRequest
	case paid != nil && paid.Status >= http.StatusBadRequest:
		return paid.Status
	case errors.Is(err, engine.ErrMayBeBilled):
		return http.StatusBadGateway
	case known.Code == chat.CodeNotFound:
		return http.StatusNotFound
	case known.Code == chat.CodeBusy:
		return http.StatusTooManyRequests
	case known.Code == chat.CodeNotReady:
		return http.StatusServiceUnavailable
	case errors.As(err, &refusal) && refusal.Status >= http.StatusBadRequest:
		return refusal.Status
	}
	return http.StatusInternalServerError
}

// openAIStatus is status for OpenAI's APIs, whose clients do not know Anthropic's own for an overload.
func openAIStatus(err error) int {
	if code := status(err); code != anthropic.StatusOverloaded {
		return code
	}
	return http.StatusServiceUnavailable
}
