package embedder

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/store"
)

const (
	// probe is embedded with every request. Its vector is the model's fingerprint, whatever name the server reports.
	probe = "red boat"
	// sameModelCosine is the least cosine between two vectors of the probe by one model. Builds differ a little in
	// rounding.
	sameModelCosine = 0.99
	// minSplitBytes is the length below which a refused text cannot have been too long, and so is not split.
	minSplitBytes = 32
)

var errMissingVectors = errors.New("it did not give a vector for each text")

type model struct {
	name  string
	probe recall.Vector
}

func (m model) matches(probed recall.Vector) bool {
	return recall.Cosine(m.probe, probed) >= sameModelCosine
}

func (e *Embedder) current() model {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.model
}

// embed returns a vector for each text, and makes the model that gave them the current one.
func (e *Embedder) embed(ctx context.Context, texts []string) ([]recall.Vector, error) {
	embeddings, err := e.embedSplitting(ctx, append([]string{probe}, texts...))
	if err != nil {
		return nil, explain(err)
	}
	vectors := make([]recall.Vector, len(embeddings))
	for i, embedding := range embeddings {
		vectors[i] = recall.Quantise(embedding)
	}
	if !e.current().matches(vectors[0]) {
		found := e.identify(ctx, vectors[0])
		e.mu.Lock()
		e.model = found
		e.mu.Unlock()
		e.queryCache.Purge()
		e.toolCache.Purge()
	}
	return vectors[1:], nil
}

func isUnreachable(err error) bool {
	_, unreachable := errors.AsType[*url.Error](err)
	return unreachable
}

func explain(err error) error {
	if isUnreachable(err) {
		return errors.New("the embedding server does not answer. Start it, or check --embeddings")
	}
	return fmt.Errorf("the embedding server failed (%w). Check --embeddings", err)
}

// embedSplitting returns the embedding of each text. Servers report a text that is too long in many ways, so after any
// refusal it retries the texts one by one. One that is still refused is halved, and the halves' embeddings are added.
func (e *Embedder) embedSplitting(ctx context.Context, texts []string) ([][]float32, error) {
	embeddings, err := e.config.Client.Embed(ctx, texts)
	isEmpty := func(embedding []float32) bool { return len(embedding) == 0 }
	switch {
	case err == nil && (len(embeddings) != len(texts) || slices.ContainsFunc(embeddings, isEmpty)):
		return nil, errMissingVectors
	case err == nil, ctx.Err() != nil, isUnreachable(err):
		return embeddings, err
	case len(texts) > 1:
		return e.embedEach(ctx, texts)
	case len(texts[0]) < minSplitBytes:
		return nil, err
	}
	head := chat.Head(texts[0], len(texts[0])/2)
	halves, err := e.embedEach(ctx, []string{head, texts[0][len(head):]})
	if err != nil {
		return nil, err
	}
	for i := range min(len(halves[0]), len(halves[1])) {
		halves[0][i] += halves[1][i]
	}
	return halves[:1], nil
}

func (e *Embedder) embedEach(ctx context.Context, texts []string) (embeddings [][]float32, err error) {
	for _, text := range texts {
		one, err := e.embedSplitting(ctx, []string{text})
		if err != nil {
			return nil, err
		}
		embeddings = append(embeddings, one...)
	}
	return embeddings, nil
}

// identify returns the stored model with this fingerprint, and registers a new one if there is none.
func (e *Embedder) identify(ctx context.Context, probed recall.Vector) model {
	const nameBytes = 8
	sum := sha256.Sum256(probed.Bytes())
	fresh := model{name: hex.EncodeToString(sum[:nameBytes]), probe: probed}
	if e.config.Store == nil {
		return fresh
	}
	ctx = context.WithoutCancel(ctx) // or the model might get a second name
	known, err := e.config.Store.Embedders(ctx)
	for _, one := range known {
		if m := (model{name: one.Name, probe: recall.VectorOf(one.Probe)}); m.matches(probed) {
			return m
		}
	}
	if err == nil {
		err = e.config.Store.AddEmbedder(ctx, store.Embedder{Name: fresh.name, Probe: probed.Bytes()})
	}
	e.warn(ctx, err)
	return fresh
}

// stored returns the vectors that a model has made of the given passages of a conversation, or of all if none is given.
func (e *Embedder) stored(ctx context.Context, id, model string, passages ...int64) map[recall.Key]recall.Vector {
	vectors := map[recall.Key]recall.Vector{}
	if e.config.Store == nil {
		return vectors
	}
	rows, err := e.config.Store.Vectors(ctx, id, model, passages...)
	e.warn(ctx, err)
	length := len(e.current().probe)
	for _, row := range rows {
		if len(row.Bytes) == length { // else it is damaged, and is made again
			vectors[recall.Key(row.Passage)] = recall.VectorOf(row.Bytes)
		}
	}
	return vectors
}

func (e *Embedder) save(ctx context.Context, id, model string, vectors map[recall.Key]recall.Vector) {
	if e.config.Store == nil {
		return
	}
	var rows []store.Vector
	for key, vector := range vectors {
		rows = append(rows, store.Vector{Passage: int64(key), Bytes: vector.Bytes()})
	}
	e.warn(ctx, e.config.Store.AddVectors(ctx, id, model, rows))
}

// warn logs a failure of the store, which only means that vectors are computed again.
func (e *Embedder) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		e.config.Logger.Warn("could not read or store vectors", "error", err)
	}
}
