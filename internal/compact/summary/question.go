package summary

import (
	"context"
	"errors"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/statement"
	"precis/internal/compact/window"
)

// askAbout puts a question about the user's statements to the model, in the first place where it fits.
func (w *Writer) askAbout(ctx context.Context, question statement.Question) (string, error) {
	turns := slices.Clone(question.Messages)
	for i := range turns {
		turns[i].Text = w.Model.Template.Defuse(turns[i].Text)
	}
	for _, request := range w.placesFor(turns) {
		request.Tokens = question.Tokens
		request.Schema = question.Schema
		request.Choice = true
		reply, err := w.Ask(ctx, request)
		if !errors.Is(err, ErrNoFit) {
			w.usage.Add(reply.Usage)
			return withoutMarkup(reply.Text), err
		}
	}
	return "", ErrNoFit
}

// placesFor returns the requests that could carry the turns of a question, the best first. The compaction voids the
// cache from the end of the system prompt and the tools, so the question goes there, where no history distracts from
// it. But a cache that is shifted, or that needs checkpoints, lasts only if the question goes on top.
func (w *Writer) placesFor(turns []chat.Message) (requests []Request) {
	after := func(view *window.View, end int) Request {
		messages := slices.Concat(view.Asking(end, turns[0].Text), turns[1:])
		return Request{Messages: messages, Tools: w.View.Tools(), OnTop: true}
	}
	if w.Cached && (w.View.Shifts() || w.Model.Rollback.NeedsCheckpoint()) {
		_, read := w.Cut.Extent(w.View)
		requests = append(requests, after(w.View, read))
	}
	if w.Cached {
		requests = append(requests, after(window.Replay(nil, w.View.Rules), 0))
	}
	return append(requests, Request{Messages: turns})
}
