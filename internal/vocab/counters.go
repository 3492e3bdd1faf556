// Package vocab finds the best way to count tokens for the model that an engine runs: its own vocabulary,
// checked against the engine, or else an estimate calibrated on the engine's counts.
package vocab

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed" // the probes
	"encoding/hex"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/token"
)

// keptModels is how many models' counters stay in memory.
const keptModels = 3

// probes are texts of many kinds that the engine is asked to count.
//
//go:embed probes.txt
var probes string

// Counter counts tokens for one model. Its JSON tells a browser how to count the same way.
type Counter struct {
	Vocabulary string           `json:"vocabulary,omitempty"` // the name under which Packed has it
	Estimate   *token.Estimate  `json:"estimate,omitempty"`   // set if there is no vocabulary
	Count      func(string) int `json:"-"`                    // counts a message's text as it is sent, and remembers
	Why        string           `json:"-"`                    // there is no vocabulary
}

// Counters keeps a counter for each model. It is safe for concurrent use.
type Counters struct {
	File   string // a GGUF or tokenizer.json to try before the engine's own model file
	Logger *slog.Logger

	loading sync.Mutex
	mu      sync.Mutex
	models  []*kept // the most recently loaded last
}

type kept struct {
	id          string
	counter     Counter
	packed      []byte
	calibration token.Calibration
}

// For returns the counter for m. The first call for a model reads and checks its vocabulary.
func (c *Counters) For(ctx context.Context, client *engine.Client, m chat.Model) Counter {
	if k := c.find(func(k *kept) bool { return k.id == m.ID }); k != nil {
		return k.counter
	}
	c.loading.Lock()
	defer c.loading.Unlock()
	if k := c.find(func(k *kept) bool { return k.id == m.ID }); k != nil {
		return k.counter
	}
	k, err := c.load(ctx, client, m)
	if err != nil {
		return estimating(m, token.Usual(), err.Error()) // the engine went away, so nothing is settled
	}
	debug.FreeOSMemory() // reading takes several times what is kept
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.models = append(c.models, k); len(c.models) > keptModels {
		c.models = slices.Delete(c.models, 0, 1)
	}
	return k.counter
}

// find returns a copy of the first that matches, or nil.
func (c *Counters) find(match func(*kept) bool) *kept {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.models, match); i >= 0 {
		return &kept{counter: c.models[i].counter, packed: c.models[i].packed}
	}
	return nil
}

// Packed returns the vocabulary that a Counter names, or nil.
func (c *Counters) Packed(name string) []byte {
	return cmp.Or(c.find(func(k *kept) bool { return k.counter.Vocabulary == name }), &kept{}).packed
}

func (c *Counters) load(ctx context.Context, client *engine.Client, m chat.Model) (*kept, error) {
	k, counts := &kept{id: m.ID}, map[string]int{}
	for probe := range strings.SplitSeq(probes, "\n---\n") {
		n, err := client.CountText(ctx, m.Name, probe)
		if err != nil {
			return nil, err
		}
		if counts[probe] = n; m.Template.Defuse(probe) == probe {
			k.calibration.Learn(probe, n)
		}
	}
	var failures []string
	for _, path := range slices.DeleteFunc([]string{c.File, m.Path}, func(path string) bool { return path == "" }) {
		err := k.use(path, m, counts)
		if err == nil {
			break
		}
		failures = append(failures, fmt.Sprintf("%s cannot be used: %s", path, err))
	}
	why := strings.Join(failures, "; ")
	if k.packed == nil {
		k.counter = estimating(m, k.calibration.Estimate(), why)
		c.Logger.Warn("drafts are counted by an estimate; give the model's GGUF or tokenizer.json with --tokenizer", "why", why)
	} else if why != "" {
		c.Logger.Warn("the model's own vocabulary is used in place of --tokenizer", "why", why)
	}
	return k, nil
}

// use takes the vocabulary at path if it counts each probe as the engine does.
func (k *kept) use(path string, m chat.Model, counts map[string]int) error {
	packed, err := PackFile(path)
	if err != nil {
		return err
	}
	vocabulary, err := token.Load(packed)
	if err != nil {
		return err
	}
	for probe, n := range counts {
		if vocabulary.Count(probe) != n {
			return errors.New("it does not count as the engine does, so it is another model's")
		}
	}
	sum := sha256.Sum256(packed)
	k.packed, k.counter = packed, Counter{Vocabulary: hex.EncodeToString(sum[:8]), Count: token.AsSent(vocabulary.Count, m.Template.Defuse)}
	return nil
}

func estimating(m chat.Model, estimate token.Estimate, why string) Counter {
	return Counter{Estimate: &estimate, Count: token.AsSent(estimate.Count, m.Template.Defuse), Why: why}
}

// Learn calibrates m's estimate, if it has no vocabulary, on the engine's count of texts.
func (c *Counters) Learn(ctx context.Context, client *engine.Client, m chat.Model, texts ...string) {
	const most = 8 << 10
	if c.For(ctx, client, m).Estimate == nil {
		return
	}
	for _, text := range texts {
		text = m.Template.Defuse(chat.Head(text, most))
		tokens, err := client.CountText(ctx, m.Name, text)
		if err != nil {
			return // the estimate stays as it is, and the next request reports the engine
		}
		c.mu.Lock()
		for _, k := range c.models {
			if k.id == m.ID {
				k.calibration.Learn(text, tokens)
				k.counter = estimating(m, k.calibration.Estimate(), k.counter.Why)
			}
		}
		c.mu.Unlock()
	}
}
