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
	// digestedLogs is how many logs have their digests kept, at 48 bytes an entry.
	digestedLogs = 512
)

// digests remembers the digest of each message, so that a resent one is not parsed again nor a stored one hashed.
type digests struct {
	seeds [2]maphash.Seed
	known *lru.Cache[[2]uint64, digested] // by its bytes
	logs  *lru.Cache[string, []align.Outline]
}

// digested is one message of a request.
type digested struct {
	align.Outline
	parts *[]align.Outline // if it becomes several of ours
}

func newDigests() digests {
	known, _ := lru.New[[2]uint64, digested](digestCacheBytes / bytesPerDigest) // the sizes are positive
	logs, _ := lru.New[string, []align.Outline](digestedLogs)
	return digests{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, known: known, logs: logs}
}

// of returns the digest of r's message at index i.
func (d digests) of(r *request, i int) (digested, error) {
	var key [2]uint64
	for half, seed := range d.seeds {
		// The same bytes may mean something else in another API.
		key[half] = maphash.String(seed, r.messages[i]) ^ maphash.String(seed, r.api)
	}
	if found, ok := d.known.Get(key); ok {
		return found, nil
	}
	messages, err := r.message(i)
	if err != nil {
		return digested{}, err
	}
	found := digested{Outline: align.OutlineOf(messages[0])}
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
func (d digests) ofLog(id string, log []chat.Entry) []align.Outline {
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
