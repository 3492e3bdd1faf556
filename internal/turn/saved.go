package turn

import (
	"time"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/engine/slots"
)

// How long a conversation must be idle before its slot is saved. A save blocks the engine for a second or two.
const (
	idleAfterTurn  = 300 * time.Millisecond // a person is reading, so this only lets the cache warming go first
	idleInToolLoop = 30 * time.Second       // most tools are done sooner
)

// scheduleSave has the known prefix of the next prompt saved, if the conversation stays idle.
func (b *Builder) scheduleSave(job Job, view *window.View) {
	if b.Slots == nil || view.Model.Estimated {
		return
	}
	idle := idleAfterTurn
	if chat.Unfinished(view.Path) {
		idle = idleInToolLoop
	}
	job.Options = job.promptOptions(nil)
	b.Slots.Schedule(slots.SaveRequest{
		ID:     job.ID,
		Engine: b.pool(job),
		Model:  view.Model,
		Due:    time.Now().Add(idle),
		Next: func() (engine.Request, []chat.Message) {
			return job.Request(withNext(view, "a")), withNext(view, "b").Messages()
		},
	})
}

// withNext returns view as it would be after its next message: a tool result if a call is open, and else a user's.
func withNext(view *window.View, text string) *window.View {
	last := chat.LastMessage(view.Path)
	if last == nil || len(last.Message.Calls) == 0 {
		return withRequest(view, text)
	}
	call := last.Message.Calls[0]
	return view.With(chat.Said(chat.Message{Role: chat.Tool, CallID: call.ID, Tool: call.Name, Text: text}))
}

// restorer returns the Restore for the job's calls.
func (b *Builder) restorer(job Job, model chat.Model) func(engine.Restorer) {
	if b.Slots == nil {
		return nil
	}
	return func(restore engine.Restorer) { b.Slots.Restore(job.ID, b.Client(job), model, restore) }
}
