// Package vocab finds the best way to count tokens for the model that an engine runs: its own vocabulary,
// checked against the engine, or else an estimate calibrated on the engine's counts.
package vocab

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"log/slog"
	"runtime/debug"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/tokenizer/token"
)

const (
	keptModels = 3       // how many models' counters stay in memory, at tens of megabytes each
	maxLesson  = 8 << 10 // bytes of a text that the engine is asked to count; more would teach little more
	nameBytes  = 8       // of a packed vocabulary's hash, which make its name
)

// Counter counts tokens for one model. Its JSON tells a browser how to count the same way.
type Counter struct {
	Vocabulary string           `json:"vocabulary,omitempty"` // the name under which Packed has it
	Estimate   *token.Estimate  `json:"estimate,omitempty"`   // set if there is no vocabulary
	Count      func(string) int `json:"-"`                    // counts a message's text as it is sent, and remembers
	Why        string           `json:"-"`                    // there is no vocabulary
}

// Counters keeps a counter for each of the models last used. It is safe for concurrent use.
type Counters struct {
	File   string // a GGUF or tokenizer.json to try before the engine's own model file
	Logger *slog.Logger

	loading sync.Mutex // one vocabulary is read at a time
	once    sync.Once
	cache   *lru.Cache[string, *kept] // by the model's ID; reach it through models
}

// kept is what is known of one model.
type kept struct {
	packed []byte // nil if there is no vocabulary; it never changes

	mu          sync.Mutex
	counter     Counter
	calibration token.Calibration
}

func (c *Counters) models() *lru.Cache[string, *kept] {
	c.once.Do(func() {
		c.cache, _ = lru.New[string, *kept](keptModels) // only a size under 1 is an error
	})
	return c.cache
}

// For returns the counter for m. The first call for a model reads and checks its vocabulary.
func (c *Counters) For(ctx context.Context, client *engine.Client, m chat.Model) Counter {
	k, err := c.keep(ctx, client, m)
	if err != nil {
		return estimating(m, token.Usual(), err.Error()) // the engine went away, so nothing is settled
	}
	return k.current()
}

// Packed returns the vocabulary that a Counter names, or nil.
func (c *Counters) Packed(name string) []byte {
	for _, k := range c.models().Values() {
		if k.current().Vocabulary == name {
			return k.packed
		}
	}
	return nil
}

// Learn calibrates m's estimate, if it has no vocabulary, on the engine's count of texts.
// An engine that cannot count has nothing to teach: its client would answer with an estimate of ours.
func (c *Counters) Learn(ctx context.Context, client *engine.Client, m chat.Model, texts ...string) {
	if m.Estimated {
		return
	}
	k, err := c.keep(ctx, client, m)
	if err != nil || k.packed != nil {
		return
	}
	for _, text := range texts {
		text = m.Template.Defuse(chat.Head(text, maxLesson))
		tokens, err := client.CountText(ctx, m.Name, text)
		if err != nil {
			return // the estimate stays as it is, and the next request reports the engine
		}
		k.learn(m, text, tokens)
	}
}

// keep returns what is known of m, and loads it if that is nothing yet.
func (c *Counters) keep(ctx context.Context, client *engine.Client, m chat.Model) (*kept, error) {
	if k, ok := c.models().Get(m.ID); ok {
		return k, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if k, ok := c.models().Get(m.ID); ok { // another caller loaded it meanwhile
		return k, nil
	}
	var counts probeCounts // none from an engine that cannot count
	if !m.Estimated {
		var err error
		if counts, err = askProbes(ctx, client, m); err != nil {
			return nil, err
		}
	}
	k := c.load(m, counts)
	debug.FreeOSMemory() // reading takes several times what is kept
	c.models().Add(m.ID, k)
	return k, nil
}

// load takes the first vocabulary that agrees with counts, or else an estimate.
func (c *Counters) load(m chat.Model, counts probeCounts) *kept {
	var failures []string
	for _, path := range c.candidates(m) {
		k, err := exact(path, m, counts)
		if err != nil {
			failures = append(failures, fmt.Sprintf("%s cannot be used: %s", path, err))
			continue
		}
		if len(failures) > 0 {
			c.Logger.Warn("the model's own vocabulary is used in place of --tokenizer", "why", failures[0])
		}
		return k
	}
	why := strings.Join(failures, "; ")
	if why != "" || !m.Paid { // a service's vocabulary cannot be had
		c.Logger.Warn("drafts are counted by an estimate; give the model's GGUF or tokenizer.json with --tokenizer",
			"why", why)
	}
	k := &kept{}
	counts.teach(&k.calibration, m.Template)
	k.counter = estimating(m, k.calibration.Estimate(), why)
	return k
}

// candidates returns the files that may hold m's vocabulary. Where nothing can check one, only the user's is trusted.
func (c *Counters) candidates(m chat.Model) []string {
	var paths []string
	if c.File != "" {
		paths = append(paths, c.File)
	}
	if m.Path != "" && !m.Estimated {
		paths = append(paths, m.Path)
	}
	return paths
}

// exact takes the vocabulary at path if it counts each probe as the engine does.
func exact(path string, m chat.Model, counts probeCounts) (*kept, error) {
	packed, err := PackFile(path)
	if err != nil {
		return nil, err
	}
	vocabulary, err := token.Load(packed)
	if err != nil {
		return nil, err
	}
	if err := counts.check(vocabulary); err != nil {
		return nil, err
	}
	sum := sha256.Sum256(packed)
	counter := Counter{
		Vocabulary: hex.EncodeToString(sum[:nameBytes]),
		Count:      token.AsSent(vocabulary.Count, m.Template.Defuse),
	}
	return &kept{packed: packed, counter: counter}, nil
}

func estimating(m chat.Model, estimate token.Estimate, why string) Counter {
	return Counter{Estimate: &estimate, Count: token.AsSent(estimate.Count, m.Template.Defuse), Why: why}
}

func (k *kept) current() Counter {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.counter
}

func (k *kept) learn(m chat.Model, text string, tokens int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.calibration.Learn(text, tokens)
	k.counter = estimating(m, k.calibration.Estimate(), k.counter.Why)
}
