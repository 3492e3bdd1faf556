package token

import (
	"hash/maphash"
	"sync"
)

// maxRemembered bounds each of a memory's two generations, which take about 2 MB apiece.
const maxRemembered = 1 << 16

// Remember returns count with a memory of its results. It keeps hashes, not texts, and is safe for concurrent use.
func Remember(count func(string) int) func(string) int {
	seed := maphash.MakeSeed()
	counts := &memory{young: map[uint64]int{}}
	return func(text string) int {
		if text == "" {
			return 0
		}
		key := maphash.String(seed, text)
		n, ok := counts.get(key)
		if !ok {
			n = count(text) // outside the lock, since it may take long
			counts.put(key, n)
		}
		return n
	}
}

// AsSent returns a function that counts a message's text as it is sent, which is defused, and remembers.
func AsSent(count func(string) int, defuse func(string) string) func(string) int {
	return Remember(func(text string) int { return count(defuse(text)) })
}

// memory keeps the counts that are in use. When the young generation is full it becomes the old one.
type memory struct {
	mu         sync.Mutex
	young, old map[uint64]int
}

func (m *memory) get(key uint64) (int, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if n, ok := m.young[key]; ok {
		return n, true
	}
	n, ok := m.old[key]
	if ok {
		m.putLocked(key, n)
	}
	return n, ok
}

func (m *memory) put(key uint64, n int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.putLocked(key, n)
}

func (m *memory) putLocked(key uint64, n int) {
	if len(m.young) >= maxRemembered {
		m.old = m.young
		m.young = map[uint64]int{}
	}
	m.young[key] = n
}
