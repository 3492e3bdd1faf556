package token

import (
	"hash/maphash"
	"sync"
)

// maxRemembered bounds each of Remember's two generations, which take about 2 MB apiece.
const maxRemembered = 1 << 16

// Remember returns count with a memory of its results. It keeps hashes, not texts, and is safe for concurrent use.
func Remember(count func(string) int) func(string) int {
	var (
		mu         sync.Mutex
		seed       = maphash.MakeSeed()
		young, old = map[uint64]int{}, map[uint64]int{}
	)
	return func(text string) int {
		if text == "" {
			return 0
		}
		key := maphash.String(seed, text)
		mu.Lock()
		defer mu.Unlock()
		if n, ok := young[key]; ok {
			return n
		}
		n, ok := old[key]
		if !ok {
			mu.Unlock()
			n = count(text)
			mu.Lock()
		}
		if len(young) >= maxRemembered {
			young, old = map[uint64]int{}, young
		}
		young[key] = n
		return n
	}
}

// AsSent returns a function that counts a message's text as it is sent, which is defused, and remembers.
func AsSent(count func(string) int, defuse func(string) string) func(string) int {
	return Remember(func(text string) int { return count(defuse(text)) })
}
