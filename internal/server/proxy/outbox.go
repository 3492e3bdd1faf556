package proxy

import (
	"net/http"
	"sync"

	"precis/internal/chat"
)

// maxBacklog is how many bytes of a stream a client may leave unread.
const maxBacklog = 64 << 20

var errUnread = chat.Errorf(chat.CodeBadRequest,
	"The reply was stopped, since %d MB of it had not been read. Read a stream as it comes.", maxBacklog>>20)

// outbox buffers a stream, so that a slow client does not keep the engine's slot busy.
// The zero value is ready for one goroutine to use.
type outbox struct {
	sender sync.WaitGroup

	mu      sync.Mutex
	pending []byte
	sending bool
	err     error // of the last write
}

// put has data written to w after all that was put before. It never blocks, and fails once the client has gone
// or is too far behind. Even then it takes data, so that the client can be told why.
func (o *outbox) put(w http.ResponseWriter, data []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.pending = append(o.pending, data...)
	if !o.sending {
		o.sending = true
		o.sender.Go(func() { o.send(w) })
	}
	if len(o.pending) > maxBacklog {
		return errUnread
	}
	return o.err
}

func (o *outbox) send(w http.ResponseWriter) {
	var err error
	for data := o.take(nil); data != nil; data = o.take(err) {
		if _, err = w.Write(data); err == nil {
			err = http.NewResponseController(w).Flush()
		}
	}
}

// take notes how the last write went, and returns all that is pending. With nil, the sender must end.
func (o *outbox) take(err error) (data []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err != nil {
		o.err = err
	}
	data = o.pending
	o.pending = nil
	o.sending = data != nil
	return data
}

// drain returns when all has been written, or the client has gone.
func (o *outbox) drain() { o.sender.Wait() }
