package proxy

import (
	"encoding/json"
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
	to      *http.Request
	started bool      // a stream has begun
	ended   bool      // a JSON response has been written
	heard   time.Time // when the client was last sent something
	mu      sync.Mutex
	outbox
}

// withLock runs use under the lock, which guards the response and the clientAPI that writes to it.
func (r *response) withLock(use func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	use()
}

// setHeaders sets response headers, unless a stream has started.
func (r *response) addHeaders(header http.Header) {
	r.withLock(func() { maps.Copy(r.header(), header) })
}

func (r *response) header() http.Header {
	if r.started {
		return http.Header{} // the headers are sent, and the outbox owns the writer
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
func (r *response) refuse(status int, name string, body json.RawMessage) {
	if r.started {
		_ = r.event(name, wire.Encode(body)) // on one line; it fails if the client went away
	} else {
		r.whole(status, body)
	}
}

// status returns the HTTP status that a client expects for err.
func status(err error) int {
	paid := serviceError(err)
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
	case engine.StatusOf(err) >= http.StatusBadRequest:
		return engine.StatusOf(err)
	}
	return http.StatusInternalServerError
}

// openAIStatus is status for OpenAI's APIs, whose clients do not know Anthropic's 529.
func openAIStatus(err error) int {
	if code := status(err); code != anthropic.StatusOverloaded {
		return code
	}
	return http.StatusServiceUnavailable
}
