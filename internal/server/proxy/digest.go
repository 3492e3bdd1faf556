package proxy

import (
	"hash/maphash"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/chat"
	"precis/internal/server/proxy/align"
)

// The cache of digests holds no text, so every message takes about the same space: that of a list node and a map slot.
// There is room for 64 agents with 4,000 messages each.
const (
	digestCacheBytes = 48 << 20
	bytesPerDigest   = 192
	// cachedLogs is how many logs have their digests kept, at 48 bytes an entry.
	cachedLogs = 512
)

// digestCache holds the digests of messages in LRU caches, so that a resent message is not parsed again, nor a stored
// one hashed again.
type digestCache struct {
	seeds [2]maphash.Seed
	known *lru.Cache[[2]uint64, messageDigest] // by a hash of the JSON
	logs  *lru.Cache[string, []align.Outline]
}

// messageDigest is the digest of one message of a request.
type messageDigest struct {
	align.Outline
	parts *[]align.Outline // if it becomes several of ours

	hasUnknown bool // an item or a block
}

func newDigestCache() digestCache {
	known, _ := lru.New[[2]uint64, messageDigest](digestCacheBytes / bytesPerDigest) // the sizes are positive
	logs, _ := lru.New[string, []align.Outline](cachedLogs)
	return digestCache{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, known: known, logs: logs}
}

// of returns the digest of r's message at index i.
func (d digestCache) of(r *request, i int) (messageDigest, error) {
	var key [2]uint64
	for half, seed := range d.seeds {
		// The same bytes may mean something else in another API.
		key[half] = maphash.String(seed, r.messages[i]) ^ maphash.String(seed, string(r.api))
	}
	if found, ok := d.known.Get(key); ok {
		return found, nil
	}
	messages, err := r.message(i)
	if messages == nil {
		return messageDigest{}, err
	}
	found := messageDigest{Outline: align.OutlineOf(messages[0]), hasUnknown: err != nil}
	if len(messages) > 1 {
		found.Digest = align.DigestOf(messages...)
		found.parts = new([]align.Outline)
		for _, m := range messages {
			*found.parts = append(*found.parts, align.OutlineOf(m))
		}
	}
	d.known.Add(key, found)
	return found, nil
}

// ofLog returns the outlines of a conversation's messages and revisions, by their index in its log.
func (d digestCache) ofLog(id string, log []chat.Entry) []align.Outline {
	all, _ := d.logs.Get(id)
	if len(all) >= len(log) {
		return all
	}
	all = slices.Grow(slices.Clip(all), len(log)-len(all)) // other requests may be reading it
	for _, e := range log[len(all):] {
		var outline align.Outline
		if e.Message != nil {
			outline = align.OutlineOf(*e.Message)
		}
		all = append(all, outline)
	}
	d.logs.Add(id, all)
	return all
}
