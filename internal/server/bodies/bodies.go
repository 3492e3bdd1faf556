// Package bodies limits the bytes that all requests under way have brought together. A body is held, parsed and copied
// for as long as its request lasts, so a limit on each alone does not bound the server's memory.
package bodies

import (
	"cmp"
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"precis/internal/chat"
)

const (
	// DefaultLimit is a hundred agents with windows of 300,000 tokens, or two of the largest requests.
	DefaultLimit = 128 << 20
	// small is the size in bytes of a body that is never refused, so that chats go on while large requests wait.
	small = 64 << 10
	// stallTime is how long a client may send nothing of its body, while the room for that is kept from others.
	stallTime = time.Minute
)

// Budget is the room for bodies. It is safe for concurrent use.
type Budget struct {
	Limit int64 // in bytes; zero means DefaultLimit

	mu   sync.Mutex
	used int64
}

// Share is one request's part of a Budget. One goroutine may read through it, and any may release it.
type Share struct {
	budget *Budget
	held   int64 // guarded by the budget's mutex
}

// Share returns an empty share, which must be released.
func (b *Budget) Share() *Share { return &Share{budget: b} }

// Release gives the room back. It may be called again.
func (s *Share) Release() {
	s.budget.mu.Lock()
	defer s.budget.mu.Unlock()
	s.budget.used -= s.held
	s.held = 0
}

// grow makes room for a body of that size. If there is none, it gives all back, so that of several bodies that arrive
// together some succeed. A body that is alone always has room, since it has a limit of its own.
func (s *Share) grow(size int64) error {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if size <= max(s.held, small) {
		return nil
	}
	limit := cmp.Or(b.Limit, DefaultLimit)
	b.used -= s.held
	s.held = 0
	if b.used > 0 && size > limit-b.used {
		return chat.Errorf(chat.CodeBusy, "The requests under way may have %s MB together, and there is no room for "+
			"this one. Send it again when some have been answered, or raise --max-bodies.", chat.Number(int(limit>>20)))
	}
	s.held = size
	b.used += size
	return nil
}

// Reader returns a reader that makes room for what it reads, and fails with chat.CodeBusy when there is none.
func (s *Share) Reader(from io.Reader) io.Reader {
	return &countedReader{from: from, share: s, refused: func() {}}
}

type countedReader struct {
	from    io.Reader
	share   *Share
	read    int64
	refusal error
	refused func() // is called when the room runs out
}

func (r *countedReader) Read(p []byte) (int, error) {
	if r.refusal != nil {
		return 0, r.refusal
	}
	n, err := r.from.Read(p)
	r.read += int64(n)
	if r.refusal = r.share.grow(r.read); r.refusal != nil {
		r.refused()
	}
	return n, cmp.Or(r.refusal, err)
}

type refusalKey struct{}

// Admit returns r with its body counted in the share. If its stated length has no room, Refusal says so.
// A length over largest is left for the handler to refuse, since waiting would not help.
func (s *Share) Admit(w http.ResponseWriter, r *http.Request, largest int64) *http.Request {
	if r.ContentLength == 0 || r.ContentLength > largest {
		return r
	}
	body := impatientReader{from: r.Body, connection: http.NewResponseController(w)}
	refusal := s.grow(r.ContentLength)
	drain := func() { _, _ = io.CopyN(io.Discard, body, largest) } // or a client that is still sending hears no answer
	if refusal != nil && r.Header.Get("Expect") == "" {
		drain()
	}
	r = r.WithContext(context.WithValue(r.Context(), refusalKey{}, refusal))
	r.Body = struct {
		io.Reader
		io.Closer
	}{&countedReader{from: body, share: s, refusal: refusal, refused: drain}, r.Body}
	return r
}

// Refusal returns why a request that went through Admit must not be served, or nil.
func Refusal(r *http.Request) error {
	refusal, _ := r.Context().Value(refusalKey{}).(error)
	return refusal
}

// impatientReader fails if a client sends nothing for stallTime.
type impatientReader struct {
	from       io.Reader
	connection *http.ResponseController
}

func (r impatientReader) Read(p []byte) (int, error) {
	timer := time.AfterFunc(stallTime, func() { _ = r.connection.SetReadDeadline(time.Now()) }) // it may be closed
	defer timer.Stop()
	return r.from.Read(p)
}
