package turn

import (
	"context"

	"precis/internal/compact/ladder"
	"precis/internal/compact/window"
)

// Refit returns the job's view, once its log has the entry that a change of window calls for, if any.
func (b *Builder) Refit(ctx context.Context, job Job) (*window.View, error) {
	view, err := b.allowedView(ctx, job)
	if err != nil {
		return nil, err
	}
	load, err := b.fixedLoad(ctx, job, view)
	if err != nil {
		return nil, err
	}
	entries := ladder.Refit(view, load.Fixed())
	if entries == nil {
		return view, nil
	}
	if err := job.Log.Append(ctx, entries...); err != nil {
		return nil, err
	}
	return b.View(ctx, job) // which tools it has depends on whether anything is out of view
}
