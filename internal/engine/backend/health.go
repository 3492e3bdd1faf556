package backend

import (
	"sync"
	"time"
)

// coolDown is how long an engine counts as unhealthy after a failure, unless it answers meanwhile.
const coolDown = 10 * time.Second

// Health tracks whether an engine answers. Its zero value is healthy, and it is safe for concurrent use.
type Health struct {
	mu       sync.Mutex
	failedAt time.Time // zero once the engine has answered again
	failures int64
}

// Healthy reports whether the engine is worth trying.
func (h *Health) Healthy() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return time.Since(h.failedAt) > coolDown
}

// Failures returns how often the engine has been unreachable or unavailable. After each time it may have restarted.
func (h *Health) Failures() int64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.failures
}

func (h *Health) recordFailure() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failedAt = time.Now()
	h.failures++
}

func (h *Health) recordSuccess() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.failedAt = time.Time{}
}
