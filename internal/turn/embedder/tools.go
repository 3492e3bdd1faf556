package embedder

import (
	"context"
	"slices"

	"precis/internal/compact/recall"
)

const (
	// toolsTask stands for a conversation's id in the backlog. None has it, so these vectors are not stored.
	toolsTask = "tools"
	// toolCacheSize is how many tools have their vectors kept: those of four of the largest lists.
	toolCacheSize = 8000
)

// Cosines returns how near in meaning a query is to the text of each of some tools. If any lacks its vector, it has
// those made in the background, and returns nil at once.
func (e *Embedder) Cosines(ctx context.Context, query string, texts []string) []float64 {
	if e.unembeddedTools(texts) != nil {
		e.backlog.addLast(e.newToolsTask(texts))
		e.Wake()
		return nil
	}
	asked := e.queries(ctx, []string{query})
	if asked == nil {
		return nil
	}
	cosines := make([]float64, len(texts))
	for i, text := range texts {
		vector, known := e.toolCache.Get(recall.KeyOf(text))
		if !known { // the model has just changed
			return nil
		}
		cosines[i] = recall.Cosine(asked[0], vector)
	}
	return cosines
}

// ToolsSettled reports whether no tools wait for their vectors.
func (e *Embedder) ToolsSettled() bool { return e.Settled(toolsTask) || e.failed() }

func (e *Embedder) unembeddedTools(texts []string) (lacking []string) {
	for _, text := range texts {
		if !e.toolCache.Contains(recall.KeyOf(text)) {
			lacking = append(lacking, text)
		}
	}
	return lacking
}

func (e *Embedder) newToolsTask(texts []string) *task {
	texts = e.unembeddedTools(texts[:min(len(texts), toolCacheSize)])
	return &task{
		id:       toolsTask,
		passages: len(texts),
		unembedded: func(context.Context) ([]string, int) {
			texts = e.unembeddedTools(texts)
			return slices.Clone(texts[:min(len(texts), batchSize)]), len(texts)
		},
		learn: func(_ string, vectors map[recall.Key]recall.Vector) {
			for key, vector := range vectors {
				e.toolCache.Add(key, vector)
			}
		},
	}
}
