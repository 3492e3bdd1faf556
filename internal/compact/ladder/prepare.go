package ladder

import (
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
)

// Arrive clips what has arrived and cannot fit, which makes documents of some of it.
func (l *Ladder) Arrive(ctx context.Context, view *window.View) (*window.View, error) {
	return l.clipArrivals(ctx, view, planner.BeforeCall)
}

// Prepare offers tools, recalls what the newest message touches on, makes room, and returns the prompt for a reply.
func (l *Ladder) Prepare(ctx context.Context, view *window.View) (Prompt, error) {
	view, err := l.Arrive(ctx, view)
	if err != nil {
		return Prompt{}, err
	}
	if view, err = l.offer(ctx, view); err != nil {
		return Prompt{}, err
	}
	view, first, err := l.recall(ctx, view, true, nil)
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
	// The edit may have taken just what is asked about. A document's passages, though, have had the request's share.
	hasPassages := slices.ContainsFunc(first, func(p chat.Passage) bool { return p.Place != nil })
	if view, err = l.offer(ctx, prompt.View); err != nil {
		return prompt, err
	}
	view, _, err = l.recall(ctx, view, !hasPassages && prompt.View.HasRoomToRecall(prompt.Load), first)
	if err != nil || view == prompt.View {
		return prompt, err
	}
	return l.Descend(ctx, view, planner.BeforeCall)
}

// offer returns view with the deferred tools that it lacks.
func (l *Ladder) offer(ctx context.Context, view *window.View) (*window.View, error) {
	if view.Deferral == nil || l.Offer == nil {
		return view, nil
	}
	offer := l.Offer(ctx, view)
	if offer == nil {
		return view, nil
	}
	view, err := l.append(ctx, view, chat.Entry{Kind: chat.KindOffer, Offer: offer})
	if err != nil || !offer.Opens {
		return view, err
	}
	if offer = l.Offer(ctx, view); offer == nil { // the end of the prompt may have to point to it
		return view, nil
	}
	return l.append(ctx, view, chat.Entry{Kind: chat.KindOffer, Offer: offer})
}

// recall returns view with the results that its newest ones point to, or else, if it may search, with the passages
// that its newest message touches on. It returns those too, and adds nothing if the request has had them all.
func (l *Ladder) recall(
	ctx context.Context, view *window.View, search bool, had []chat.Passage,
) (*window.View, []chat.Passage, error) {
	if !view.Searches() {
		return view, nil, nil
	}
	passages := recall.Rereads(view)
	if passages == nil && search && l.Recall != nil {
		passages = l.Recall(ctx, view)
	}
	isNew := func(p chat.Passage) bool {
		return p.Reread || !slices.ContainsFunc(had, func(q chat.Passage) bool { return q.Seq == p.Seq && q.Text == p.Text })
	}
	if !slices.ContainsFunc(passages, isNew) {
		return view, nil, nil
	}
	view, err := l.append(ctx, view, chat.Entry{Kind: chat.KindRecall, Passages: passages})
	if err != nil {
		return view, nil, err
	}
	return view, passages, nil
}
