package turn

import (
	"time"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/engine/slots"
)

// How long a conversation must rest before its slot is saved. A save holds the engine up for a second or two.
const (
	restAfterTurn = 300 * time.Millisecond // a person is reading, so it only lets the warming go first
	restInLoop    = 30 * time.Second       // most tools are done sooner
)

// saveSoon has the start of the next prompt saved, if the conversation rests.
func (b *Builder) saveSoon(job Job, view *window.View) {
	if b.Slots == nil || view.Model.Estimated {
		return
	}
	rest := restAfterTurn
	if chat.Unfinished(view.Path) {
		rest = restInLoop
	}
	job.Options = job.shaping(nil)
	b.Slots.Want(slots.Wish{
		ID:    job.ID,
		Model: view.Model,
		Due:   time.Now().Add(rest),
		Next: func() (engine.Request, []chat.Message) {
			return job.Request(withNext(view, "a")), withNext(view, "b").Messages()
		},
	})
}

// withNext returns view as it would be after the message that it waits for.
func withNext(view *window.View, text string) *window.View {
	last := chat.LastMessage(view.Path)
	if last == nil || len(last.Message.Calls) == 0 {
		return withRequest(view, text)
	}
	call := last.Message.Calls[0]
	return view.With(chat.Said(chat.Message{Role: chat.Tool, CallID: call.ID, Tool: call.Name, Text: text}))
}

// restorer returns what a call for the job runs if the engine has lost its cache.
func (b *Builder) restorer(job Job, model chat.Model) func(engine.Restorer) {
	if b.Slots == nil {
		return nil
	}
	return func(restore engine.Restorer) { b.Slots.Restore(job.ID, model, restore) }
}
