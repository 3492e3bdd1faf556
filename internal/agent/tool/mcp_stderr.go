package tool

import (
	"bytes"
	"fmt"
	"sync"

	"precis/internal/chat"
)

// The end of a server's standard error is kept, and less of it is shown, so that what is shown has been redacted with
// the text before it.
const (
	keptStderr  = 32 << 10
	shownStderr = 2000
)

// stderrTail holds the end of what a server's processes have written to standard error. It is shown only when
// something has failed, since servers also write there what they are asked. It is safe for concurrent use.
type stderrTail struct {
	mu   sync.Mutex
	text []byte
}

func (t *stderrTail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(len(t.text)-keptStderr, 0):]
	return len(p), nil
}

// take returns what has been written since it was last called.
func (t *stderrTail) take() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(bytes.TrimSpace(t.text))
	t.text = nil
	return text
}

// lastWords returns the end of what the server has written to standard error and is not yet shown, without secrets.
func (s *MCPServer) lastWords() string { return chat.Tail(s.redactText(s.stderr.take()), shownStderr) }

// explain returns a failure of the server as the log may have it: without secrets, and with the server's last words.
func (s *MCPServer) explain(err error) error {
	err = s.redact(err)
	if words := s.lastWords(); words != "" {
		return fmt.Errorf("%w; it wrote: %s", err, words)
	}
	return err
}
