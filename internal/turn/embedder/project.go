package embedder

import (
	"context"

	"precis/internal/compact/recall"
	"precis/internal/memory"
)

// projectTask stands for a conversation's id in the backlog.
func projectTask(project string) string { return "project " + project }

// AddProject has the conversations of a project embedded in the background, after all else that waits.
func (e *Embedder) AddProject(project string, passages *memory.Backlog) {
	t := &task{id: projectTask(project), passages: 1, learn: passages.Learn}
	t.unembedded = func(ctx context.Context) (texts []string, left int) {
		model := e.current().name
		stored := func(id string) map[recall.Key]recall.Vector { return e.stored(ctx, id, model) }
		t.conversation, texts, left = passages.Unembedded(ctx, model, batchSize, stored)
		return texts, left
	}
	e.backlog.addLast(t)
	e.Wake()
}

// AwaitProject is Await for the conversations of a project, unless they would take longer than that waits.
func (e *Embedder) AwaitProject(ctx context.Context, project string) {
	e.await(ctx, projectTask(project), func() bool { return !e.IsNearlyDone(project) })
}

// IsNearlyDone reports whether some passages of a project lack their vectors, but so few that a turn waits for them.
func (e *Embedder) IsNearlyDone(project string) bool {
	const few = 100
	left := e.backlog.passagesOf(projectTask(project))
	return 0 < left && left <= few && !e.failed()
}

// Model names the model whose vectors are in use, or is "" if none has answered yet.
func (e *Embedder) Model() string {
	if e == nil {
		return ""
	}
	return e.current().name
}

// Serve lets a search of a project rank by meaning too.
func (e *Embedder) Serve(ctx context.Context, p *recall.Project) {
	if !e.State().Ready {
		return
	}
	p.Embed = func(texts []string) []recall.Vector { return e.queries(ctx, texts) }
	p.Vectors = func(id string, keys []recall.Key) map[recall.Key]recall.Vector {
		passages := make([]int64, len(keys))
		for i, key := range keys {
			passages[i] = int64(key)
		}
		return e.stored(ctx, id, e.Model(), passages...)
	}
}
