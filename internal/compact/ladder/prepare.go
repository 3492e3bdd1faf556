package ladder

import (
	"context"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
)

// Arrive clips what has arrived and cannot fit, which makes documents of some of it.
func (l *Ladder) Arrive(ctx context.Context, view *window.View) (*window.View, error) {
	return l.clipArrivals(ctx, view, planner.BeforeCall)
}

// Prepare recalls what the newest message touches on, makes room, and returns the prompt for a reply.
func (l *Ladder) Prepare(ctx context.Context, view *window.View) (Prompt, error) {
	view, err := l.Arrive(ctx, view)
	if err != nil {
		return Prompt{}, err
	}
	view, _, err = l.recall(ctx, view, true)
	if err != nil {
		return Prompt{}, err
	}
	prompt, err := l.Descend(ctx, view, planner.BeforeCall)
	if err != nil {
		return prompt, err
	}
	if len(prompt.View.Path) == len(view.Path) || !prompt.View.Edited() {
		return prompt, nil
	}
	// The edit may have taken just what is asked about.
	view, recalled, err := l.recall(ctx, prompt.View, prompt.View.HasRoomToRecall(prompt.Load))
	if !recalled {
		return prompt, err
	}
	return l.Descend(ctx, view, planner.BeforeCall)
}

// recall returns view with the results that its newest ones point to, or else, if it may search, with the passages
// that its newest message touches on. It reports whether there were any.
func (l *Ladder) recall(ctx context.Context, view *window.View, search bool) (*window.View, bool, error) {
	if view.Policy.Recall == 0 || view.Whole() {
		return view, false, nil
	}
	passages := recall.Rereads(view)
	if passages == nil && search && l.Recall != nil {
		passages = l.Recall(ctx, view)
	}
	if passages == nil {
		return view, false, nil
	}
	view, err := l.append(ctx, view, chat.Entry{Kind: chat.KindRecall, Passages: passages})
	return view, err == nil, err
}
