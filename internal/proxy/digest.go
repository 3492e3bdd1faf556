package proxy

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/chat"
)

// digest is a hash of messages. Chains of them are stored, so how one is computed must not change.
type digest [16]byte

// digestOf hashes what messages say, and leaves out what clients drop or rewrite when they send a reply back.
func digestOf(messages ...chat.Message) digest {
	h := sha256.New()
	field := func(text string) { _, _ = fmt.Fprint(h, len(text), ":", text) } // a hash takes everything
	for _, m := range messages {
		field(string(m.Role) + m.CallID)
		field(strings.TrimSpace(m.Text))
		for _, call := range m.Calls {
			var arguments any = call.Arguments
			_ = json.Unmarshal([]byte(call.Arguments), &arguments) // what is no JSON counts as it is
			field(fmt.Sprint(call.ID, " ", call.Name, " ", arguments))
		}
		for _, media := range m.Media {
			field(string(media))
		}
	}
	return digest(h.Sum(nil))
}

// then returns the next link of a chain.
func (d digest) then(next digest) digest {
	var both [2 * len(d)]byte
	copy(both[:], d[:])
	copy(both[len(d):], next[:])
	sum := sha256.Sum256(both[:])
	return digest(sum[:])
}

// The cache of digests holds no text, so every message takes the same space: that of a list node and a map slot.
// There is room for 64 agents with 4,000 messages each.
const (
	digestCacheBytes = 40 << 20
	bytesPerDigest   = 160
)

// digests remembers the digest of each message by its bytes, so that a resent one is not parsed again.
type digests struct {
	seeds [2]maphash.Seed
	known *lru.Cache[[2]uint64, digested]
}

type digested struct {
	digest digest
	reply  bool
}

func newDigests() digests {
	known, _ := lru.New[[2]uint64, digested](digestCacheBytes / bytesPerDigest) // the size is positive
	return digests{seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}, known: known}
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
	found := digested{digest: digestOf(messages...), reply: messages[0].Role == chat.Assistant}
	d.known.Add(key, found)
	return found, nil
}
