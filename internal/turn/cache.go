package turn

import (
	"cmp"
	"math"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"precis/internal/compact/recall"
)

const (
	// Cached values are small and of about one size, so limiting their count limits their bytes.
	cacheBytes      = 4 << 20
	cacheEntryBytes = 512

	// indexBytes bounds the recall indexes together. It holds those of a hundred conversations of 100,000 tokens.
	indexBytes = 128 << 20
	// emptyIndexBytes is what an index takes before anything is in it.
	emptyIndexBytes = 1 << 10
)

// cache is an LRU cache of small values. Its zero value is empty, and it is safe for concurrent use.
type cache[K comparable, V any] struct {
	once   sync.Once
	values *lru.Cache[K, V]
}

func (c *cache[K, V]) open() *lru.Cache[K, V] {
	c.once.Do(func() { c.values, _ = lru.New[K, V](cacheBytes / cacheEntryBytes) }) // only a size under 1 fails
	return c.values
}

func (c *cache[K, V]) get(key K) (V, bool) { return c.open().Get(key) }

func (c *cache[K, V]) put(key K, value V) { c.open().Add(key, value) }

// indexes is an LRU cache of the conversations' recall indexes, limited in bytes. Its zero value is empty.
type indexes struct {
	budget int // in bytes; zero means indexBytes

	mu    sync.Mutex // never held while an index is built or searched
	byID  *simplelru.LRU[string, *index]
	bytes int
}

// index is one conversation's recall index, with its lock.
type index struct {
	mu sync.Mutex
	recall.Index
	charged int // its share of indexes.bytes, under that lock
}

// with calls use with a conversation's index, under that index's lock. Other conversations do not wait.
func (all *indexes) with(id string, use func(*recall.Index)) {
	x := all.open(id)
	x.mu.Lock()
	defer x.mu.Unlock()
	use(&x.Index)
	all.charge(id, x, emptyIndexBytes+x.Bytes())
}

func (all *indexes) open(id string) *index {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID == nil {
		evicted := func(_ string, x *index) { all.bytes -= x.charged }
		all.byID, _ = simplelru.NewLRU(math.MaxInt, evicted) // only a size under 1 fails
	}
	x, found := all.byID.Get(id)
	if !found {
		x = new(index)
		all.byID.Add(id, x)
	}
	return x
}

// charge records an index's new size, and evicts the least recently used until all fit. The last one stays, however
// large.
func (all *indexes) charge(id string, x *index, bytes int) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if kept, _ := all.byID.Get(id); kept != x {
		return // it was dropped while in use
	}
	all.bytes += bytes - x.charged
	x.charged = bytes
	for all.bytes > cmp.Or(all.budget, indexBytes) && all.byID.Len() > 1 {
		all.byID.RemoveOldest()
	}
}

func (all *indexes) drop(id string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byID != nil {
		all.byID.Remove(id)
	}
}
