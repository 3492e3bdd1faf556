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
	maxSample  = 8 << 10 // bytes of a text that the engine is asked to count; more would hardly improve the calibration
	nameBytes  = 8       // of a packed vocabulary's hash, which make its name
)

// Counter counts tokens for one model. Its JSON tells a browser how to count the same way.
type Counter struct {
	Vocabulary string           `json:"vocabulary,omitempty"` // the name under which Packed has it
	Estimate   *token.Estimate  `json:"estimate,omitempty"`   // set if there is no vocabulary
	Count      func(string) int `json:"-"`                    // counts a message's text as it is sent; memoised
	Why        string           `json:"-"`                    // why there is no vocabulary
}

// Counters keeps a counter for each of the models last used. It is safe for concurrent use.
type Counters struct {
	File   string // a GGUF or tokenizer.json to try before the engine's own model file
	Logger *slog.Logger

	loading sync.Mutex // one vocabulary is read at a time
	once    sync.Once
	cache   *lru.Cache[string, *entry] // by the model's ID; reach it through models
}

// entry is the cached state for one model.
type entry struct {
	packed []byte // nil if there is no vocabulary; it never changes

	mu          sync.Mutex
	counter     Counter
	calibration token.Calibration
}

func (c *Counters) models() *lru.Cache[string, *entry] {
	c.once.Do(func() {
		c.cache, _ = lru.New[string, *entry](keptModels) // only a size under 1 is an error
	})
	return c.cache
}

// For returns the counter for m. The first call for a model reads and checks its vocabulary.
func (c *Counters) For(ctx context.Context, client *engine.Client, m chat.Model) Counter {
	e, err := c.entryFor(ctx, client, m)
	if err != nil {
		return estimatedCounter(m, token.Usual(), err.Error()) // not cached, since the engine may come back
	}
	return e.current()
}

// Packed returns the vocabulary that a Counter names, or nil.
func (c *Counters) Packed(name string) []byte {
	for _, e := range c.models().Values() {
		if e.current().Vocabulary == name {
			return e.packed
		}
	}
	return nil
}

// Learn calibrates m's estimate, if it has no vocabulary, on the engine's count of texts.
// It does nothing if the engine cannot count, since the client would only return another estimate.
func (c *Counters) Learn(ctx context.Context, client *engine.Client, m chat.Model, texts ...string) {
	if m.Estimated {
		return
	}
	e, err := c.entryFor(ctx, client, m)
	if err != nil || e.packed != nil {
		return
	}
	for _, text := range texts {
		text = m.Template.Defuse(chat.Head(text, maxSample))
		tokens, err := client.CountText(ctx, m.Name, text)
		if err != nil {
			return // the estimate stays as it is, and the next request reports the engine
		}
		e.learn(m, text, tokens)
	}
}

// entryFor returns m's entry, and loads it on first use.
func (c *Counters) entryFor(ctx context.Context, client *engine.Client, m chat.Model) (*entry, error) {
	if e, ok := c.models().Get(m.ID); ok {
		return e, nil
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if e, ok := c.models().Get(m.ID); ok { // another caller loaded it meanwhile
		return e, nil
	}
	var counts probeCounts // none from an engine that cannot count
	if !m.Estimated {
		var err error
		if counts, err = countProbes(ctx, client, m); err != nil {
			return nil, err
		}
	}
	e := c.load(m, counts)
	debug.FreeOSMemory() // reading takes several times what is kept
	c.models().Add(m.ID, e)
	return e, nil
}

// load takes the first vocabulary that agrees with counts, or else an estimate.
func (c *Counters) load(m chat.Model, counts probeCounts) *entry {
	var failures []string
	for _, path := range c.candidates(m) {
		e, err := loadExact(path, m, counts)
		if err != nil {
			failures = append(failures, fmt.Sprintf("%s cannot be used: %s", path, err))
			continue
		}
		if len(failures) > 0 {
			c.Logger.Warn("the model's own vocabulary is used in place of --tokenizer", "why", failures[0])
		}
		return e
	}
	why := strings.Join(failures, "; ")
	if why != "" || !m.Paid { // a service's vocabulary cannot be had
		c.Logger.Warn("drafts are counted by an estimate; give the model's GGUF or tokenizer.json with --tokenizer",
			"why", why)
	}
	e := &entry{}
	counts.calibrate(&e.calibration, m.Template)
	e.counter = estimatedCounter(m, e.calibration.Estimate(), why)
	return e
}

// candidates returns the files that may hold m's vocabulary. If the engine cannot verify one, only the user's is used.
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

// loadExact takes the vocabulary at path if it counts each probe as the engine does.
func loadExact(path string, m chat.Model, counts probeCounts) (*entry, error) {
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
	return &entry{packed: packed, counter: counter}, nil
}

func estimatedCounter(m chat.Model, estimate token.Estimate, why string) Counter {
	return Counter{Estimate: &estimate, Count: token.AsSent(estimate.Count, m.Template.Defuse), Why: why}
}

func (e *entry) current() Counter {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.counter
}

func (e *entry) learn(m chat.Model, text string, tokens int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.calibration.Learn(text, tokens)
	e.counter = estimatedCounter(m, e.calibration.Estimate(), e.counter.Why)
}
