package backend

import (
	"context"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/chat"
)

// Bounds on what is remembered about one engine.
const (
	MaxModels = 256  // a proxy client can make names up
	MaxOwners = 4096 // conversations; forgetting one costs at most a cache miss
)

// NewCache returns an LRU cache by name, which is safe for concurrent use.
func NewCache[V any](size int) *lru.Cache[string, V] {
	cache, _ := lru.New[string, V](size) // it fails only for a size under 1
	return cache
}

// Base has the default methods of a Backend.
type Base struct {
	traits Traits
	conn   *Conn

	mu          sync.Mutex
	lastDefault string // the name of the model that DefaultModel last returned
}

// NewBase returns the base for a backend that uses conn.
func NewBase(traits Traits, conn *Conn) *Base { return &Base{traits: traits, conn: conn} }

// Traits implements Backend.
func (b *Base) Traits() Traits { return b.traits }

// Conn implements Backend.
func (b *Base) Conn() *Conn { return b.conn }

// ListModels implements Backend.
func (b *Base) ListModels(ctx context.Context) ([]byte, error) {
	return b.conn.Fetch(ctx, "/v1/models", nil, nil)
}

// Choose returns the wanted model if the engine lists it, else the one named by --model, else the default.
// An unknown wanted name is no error, since many clients must send a name and make one up.
func (b *Base) Choose(ctx context.Context, all Catalog, wanted string) (Listing, error) {
	named := b.conn.Name
	for _, name := range []string{wanted, named} {
		if model, found := all.Find(name); found {
			return model, nil
		}
	}
	switch {
	case named != "" && all.ServesUnlisted:
		return Listing{Name: named}, nil // only a request can tell
	case named != "":
		return Listing{}, all.NotFound(named)
	case len(all.Models) == 0:
		return Listing{}, chat.Errorf(chat.CodeNotReady, "The engine has no model. Give it one, or name one with --model.")
	}
	return b.DefaultModel(ctx, all), nil
}

// DefaultModel returns the model to use when none is named. It prefers a loaded one, so that nothing is swapped out,
// and then its previous choice. It passes over the model for summaries. The catalog must not be empty.
func (b *Base) DefaultModel(ctx context.Context, all Catalog) Listing {
	b.mu.Lock()
	last := b.lastDefault
	b.mu.Unlock()

	chosen := all.Models[0] // if none seems able to chat, that guess may be wrong
	summaries, _ := all.Find(b.conn.SummaryModel)
	all.Models = slices.DeleteFunc(slices.Clone(all.Models), func(model Listing) bool {
		return model.Entry.Raw == summaries.Entry.Raw // which is the same under any alias
	})
	if i := slices.Index(all.Names(), last); i > 0 {
		all.Models = slices.Concat(all.Models[i:i+1], all.Models[:i], all.Models[i+1:])
	}
	for model := range all.ChatModels(ctx) {
		chosen = model
		break
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastDefault = chosen.Name
	return chosen
}
