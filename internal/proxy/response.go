package proxy

import (
	"errors"
	"fmt"
	"net/http"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire"
)

// response writes one JSON answer, or a stream of events.
type response struct {
	w       http.ResponseWriter
	started bool
	outbox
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
	_, _ = r.w.Write(body) // the client went away
}

// event sends one event, with a name unless that is empty.
func (r *response) event(name string, data []byte) error {
	if !r.started {
		r.header().Set("Content-Type", "text/event-stream")
		r.header().Set("X-Accel-Buffering", "no")
		r.started = true
	}
	if name != "" {
		name = "event: " + name + "\n"
	}
	return r.put(r.w, fmt.Appendf(nil, "%sdata: %s\n\n", name, data))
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
	refusal := new(engine.Refusal)
	switch known := chat.Explain(err); {
	case known == errTooLarge:
		return http.StatusRequestEntityTooLarge
	case known.Code == chat.CodeTooLarge, known.Code == chat.CodeBadRequest:
		return http.StatusBadRequest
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
