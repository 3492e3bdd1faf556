package turn

import (
	"context"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
)

// recallTool lets the model open or search what has left the view.
func recallTool() ServerTool {
	return ServerTool{
		Name:    recall.ToolName,
		Schema:  recall.Schema,
		Enabled: func(policy window.Policy) bool { return policy.Recall > 0 },
		Run: func(ctx context.Context, b *Builder, job Job, arguments string) (text string, err error) {
			view, err := b.View(ctx, job)
			if err != nil {
				return "", err
			}
			b.search(ctx, job, view, nil, func(sources recall.Sources) { text, err = sources.Answer(view, arguments) })
			return text, err
		},
	}
}

// Foreseen is what a draft would recall, and the tools that it would be offered.
type Foreseen struct {
	Passages []chat.Passage `json:"passages"`
	Offer    *chat.Offer    `json:"offer,omitempty"`
	Settled  bool           `json:"settled"` // no vectors are still to come, which might change it
}

// Foresee returns what a request would recall if it were sent now. It stores nothing.
func (b *Builder) Foresee(ctx context.Context, job Job, request string) (Foreseen, error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return Foreseen{}, err
	}
	foreseen := Foreseen{Passages: []chat.Passage{}, Settled: b.Embedder.Settled(job.ID)}
	if view.Remembers() && b.Embedder != nil {
		foreseen.Settled = foreseen.Settled && !b.Embedder.IsNearlyDone(view.Memory.Project)
	}
	b.search(ctx, job, view, b.projectSource(ctx, job, view), func(sources recall.Sources) {
		foreseen.Passages = append(foreseen.Passages, sources.ForRequest(view, request)...)
	})
	if view.Deferral != nil {
		foreseen.Offer = b.offer(ctx, job, withRequest(view, request))
		foreseen.Settled = foreseen.Settled && b.Embedder.ToolsSettled()
	}
	return foreseen, nil
}

// unasked returns what is recalled for the newest request, or from other conversations for the model's searches.
func (b *Builder) unasked(ctx context.Context, job Job, view *window.View) (passages []chat.Passage) {
	queries := recall.Queries(view)
	if last := chat.LastMessage(view.Path); queries == nil && (last == nil || !last.IsRequest()) {
		return nil
	}
	b.awaitVectors(ctx, job, view)
	project := b.embeddedProjectSource(ctx, job, view)
	b.search(ctx, job, view, project, func(sources recall.Sources) {
		if queries == nil {
			passages = sources.Unasked(view)
		} else if project != nil {
			passages = recall.Sources{project}.Search(view, strings.Join(queries, "\n"))
		}
	})
	b.announceMemory(ctx, job, passages)
	return passages
}

// awaitVectors waits briefly for the vectors of passages out of view, if a request is about to search them.
func (b *Builder) awaitVectors(ctx context.Context, job Job, view *window.View) {
	if last := chat.LastMessage(view.Path); b.Embedder == nil || last == nil || !last.IsRequest() {
		return
	}
	if view.Documents() != nil { // they take minutes to embed, and words serve meanwhile
		return
	}
	lacking := false
	b.indexes.with(job.ID, func(x *recall.Index) { lacking = x.LacksVectors(view) })
	if lacking {
		b.embedSoon(job, view, window.Load{})
		b.Embedder.Await(ctx, job.ID)
	}
}

// search calls use with the sources of a view's passages: its project, which may be nil, and its conversation's index,
// set up to embed queries.
func (b *Builder) search(
	ctx context.Context, job Job, view *window.View, project *recall.Project, use func(recall.Sources),
) {
	b.indexes.with(job.ID, func(x *recall.Index) {
		if b.Embedder != nil {
			x.Embed = func(texts []string) []recall.Vector { return b.Embedder.Questions(ctx, job.ID, x, texts) }
			defer func() { x.Embed = nil }() // or the index would hold on to the job
		}
		if project == nil {
			use(recall.Sources{x})
			return
		}
		project.Own = x
		if project.Embed != nil {
			b.Embedder.Load(ctx, job.ID, x)
		}
		if view.Whole() { // so the project has all of the budget
			use(recall.Sources{project})
		} else {
			use(recall.Sources{project, x})
		}
	})
}

// embedSoon queues a conversation's passages for embedding once it fills half the window, so that their vectors are
// ready when they leave the view. A short chat costs nothing.
func (b *Builder) embedSoon(job Job, view *window.View, load window.Load) {
	isShort := view.Whole() && 2*(load.Used-load.Fixed()) < view.Model.Window-load.Fixed()
	if b.Embedder == nil {
		return
	}
	if view.Policy.Recall == 0 || isShort {
		b.Embedder.Forget(job.ID) // a longer branch may be queued, with text that was taken back
		return
	}
	b.Embedder.Add(job.ID, view.Path, func(use func(*recall.Index)) { b.indexes.with(job.ID, use) })
}

// Settle returns once the passages of a job's branch have their vectors, or the embedder has failed.
// It calls waiting now and then.
func (b *Builder) Settle(ctx context.Context, job Job, waiting func()) error {
	const period = 200 * time.Millisecond
	view, err := b.View(ctx, job)
	if err != nil {
		return err
	}
	b.embedSoon(job, view, window.Load{})
	for b.Embedder.Pending() > 0 && ctx.Err() == nil {
		waiting()
		time.Sleep(period)
	}
	return ctx.Err()
}

// Abandon cancels the background work that would send a conversation's text to an engine or the embedder.
func (b *Builder) Abandon(id string) {
	if b.Embedder != nil {
		b.Embedder.Forget(id)
	}
	b.warming.cancel(id)
}

// Forget drops all that is cached of a conversation that is deleted, or has lost quotations.
func (b *Builder) Forget(id string) {
	b.Abandon(id)
	b.indexes.drop(id)
	if b.Slots != nil {
		b.Slots.Forget(id)
	}
}
