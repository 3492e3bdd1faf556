package tool

import (
	"context"
	"crypto/sha256"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"precis/internal/files/document"
)

const (
	// readingBytes holds the text of some thousands of usual documents.
	readingBytes = 128 << 20
	// readingOverhead is about what a reading takes beside its text, so that empty ones are bounded too.
	readingOverhead = 512
	// failureLife is how long a refusal is remembered. Its cause may have been the machine, and not the file.
	failureLife = 10 * time.Minute
)

// readings remembers the text of documents, each of which takes a process to read. They are known by their content,
// so a file that has changed is read anew whatever its dates say. It is safe for concurrent use.
type readings struct {
	mu    sync.Mutex
	cache *simplelru.LRU[readingKey, reading]
	bytes int
}

type readingKey struct {
	content  [sha256.Size]byte
	encoding string
}

type reading struct {
	document.Reading
	err error
	at  time.Time
}

func (r reading) size() int { return readingOverhead + len(r.Text) }

func newReadings() *readings {
	r := &readings{}
	evicted := func(_ readingKey, old reading) { r.bytes -= old.size() }
	r.cache, _ = simplelru.NewLRU(math.MaxInt, evicted) // it fails only for a size under 1
	return r
}

// read is document.Read.
func (r *readings) read(ctx context.Context, content []byte, encoding string) (document.Reading, error) {
	key := readingKey{sha256.Sum256(content), encoding}
	if known, found := r.get(key); found {
		return known.Reading, known.err
	}
	fresh, err := document.Read(ctx, document.File{Content: content, Encoding: encoding})
	if isPlain := err == nil && fresh.Text == string(content); !isPlain && ctx.Err() == nil {
		r.add(key, reading{fresh, err, time.Now()})
	}
	return fresh, err
}

func (r *readings) get(key readingKey) (known reading, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	known, found = r.cache.Get(key)
	return known, found && (known.err == nil || time.Since(known.at) < failureLife)
}

func (r *readings) add(key readingKey, fresh reading) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cache.Remove(key)
	r.cache.Add(key, fresh)
	for r.bytes += fresh.size(); r.bytes > readingBytes; {
		r.cache.RemoveOldest()
	}
}
