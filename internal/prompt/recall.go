package prompt

import (
	"context"
	"time"

	"precis/internal/chat"
	"precis/internal/recall"
	"precis/internal/window"
)

// embedWait is for all the embeddings of one search. What is left over waits for the next.
const embedWait = 20 * time.Second

// Recall answers a call to the recall tool.
func (b *Builder) Recall(ctx context.Context, job Job, call chat.Call) (text string, err error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return "", err
	}
	b.search(ctx, job, func(x *recall.Index) { text, err = x.Answer(view, call.Arguments) })
	return text, err
}

func (b *Builder) unasked(ctx context.Context, job Job, view *window.View) (passages []chat.Passage) {
	b.search(ctx, job, func(x *recall.Index) { passages = x.Unasked(view) })
	return passages
}

// search calls use with the job's index.
func (b *Builder) search(ctx context.Context, job Job, use func(*recall.Index)) {
	b.indexes.with(job.ID, func(x *recall.Index) {
		if b.Embeddings != nil {
			ctx, cancel := context.WithTimeout(ctx, embedWait)
			defer cancel()
			if x.Meaning == nil {
				x.Meaning = new(recall.Meaning)
			}
			x.Meaning.Embed = func(texts []string) [][]float32 { return b.embed(ctx, texts) }
		}
		use(x)
	})
}

func (b *Builder) embed(ctx context.Context, texts []string) [][]float32 {
	vectors, err := b.Embeddings.Embed(ctx, texts)
	if err != nil {
		b.Logger.Warn("passages are recalled by their words alone; check --embeddings", "error", err)
	}
	return vectors
}

// Forget drops what is kept of a deleted conversation's words.
func (b *Builder) Forget(id string) {
	b.indexes.drop(id)
	b.warming.cancel(id)
	if b.Slots != nil {
		b.Slots.Forget(id)
	}
}
