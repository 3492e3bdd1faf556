package engine

import (
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// mostModels bounds what is kept for each model or name, since a proxied client can make names up.
	mostModels = 256
	// rest is how long an engine that failed is passed over, unless it answers meanwhile.
	rest = 10 * time.Second
)

// site is the engine at one address, with all that was learned of it. It is safe for concurrent use.
type site struct {
	Address
	client *Client

	models  *lru.Cache[string, *learned]    // by Model.ID
	others  *lru.Cache[string, description] // of models that llama-server does not run, by the name asked for
	scales  *lru.Cache[string, float64]     // by a model's name: its counts over our estimates
	planted *lru.Cache[string, planted]     // by owner: its newest checkpoint of ours
	served  *lru.Cache[string, struct{}]    // the owners whose prompts this run of the engine has read
	runs    *lru.Cache[string, string]      // by a model's name: the Run of its last props
	refused *lru.Cache[string, fields]      // by a model's name
	stale   *lru.Cache[string, struct{}]    // the owners whose prompts have stale thoughts

	mu       sync.Mutex
	maker    Maker     // empty until the engine has answered
	usual    string    // the model that was last used for want of a name
	owner    string    // of the last call
	failedAt time.Time // zero once the engine has answered again
}

func newSite(client *Client, address Address) *site {
	s := &site{
		Address: address,
		client:  client,
		models:  newCache[*learned](mostModels),
		others:  newCache[description](mostModels),
		scales:  newCache[float64](mostModels),
		planted: newCache[planted](mostOwners),
		runs:    newCache[string](mostModels),
		served:  newCache[struct{}](mostOwners),
		stale:   newCache[struct{}](mostOwners),
		refused: newCache[fields](mostModels),
	}
	if speaksAnthropic(address.URL) {
		s.maker = Anthropic
	}
	return s
}

func newCache[V any](size int) *lru.Cache[string, V] {
	cache, _ := lru.New[string, V](size) // it fails only for a size under 1
	return cache
}

func (s *site) knownMaker() Maker {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.maker
}

// noteMaker notes what answered. If another program has taken the address over, it forgets the former's models.
func (s *site) noteMaker(maker Maker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if maker == s.maker {
		return
	}
	s.maker = maker
	s.others.Purge()
	s.scales.Purge()
	s.refused.Purge()
}

func (s *site) noteFailure() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failedAt = time.Now()
	s.served.Purge() // it may be restarting, and older builds would not show that
}

func (s *site) noteAnswer() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failedAt = time.Time{}
}

// well reports whether the engine is worth asking.
func (c *Client) well() bool {
	s, err := c.locate()
	if err != nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return time.Since(s.failedAt) > rest
}
