package turn

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/window"
)

// withPassing adds the job's passing text to the last of a view's messages that is not the model's own. There it costs
// the engine only its own tokens, whatever it says the next time.
func (job Job) withPassing(view *window.View, messages []chat.Message) []chat.Message {
	if job.Passing == "" {
		return messages
	}
	for i, m := range slices.Backward(messages) {
		if m.Role != chat.Assistant {
			messages[i].Text += "\n\n" + view.RequestText(job.Passing, nil)
			break
		}
	}
	return messages
}

// carry is the ladder's Carry. An edit also masks the results that the client has cleared, as far as the engine must
// read them again anyway.
func (job Job) carry(view *window.View, entry *chat.Entry, plan *window.Plan) {
	if len(job.Cleared) > 0 && entry.MakesRoom() {
		maskCleared(view.With(*entry), entry, job.Cleared)
	}
	ladder.Carry(view, entry, plan)
}

// maskCleared adds to the edit that led to view.
func maskCleared(view *window.View, edit *chat.Entry, cleared []int) {
	rereadFrom := 0
	if edit.Compaction == nil && len(edit.Mask.Masked) > 0 {
		rereadFrom = edit.Mask.Masked[0].Seq
	}
	for _, seq := range cleared {
		found := view.Item(seq)
		if seq < rereadFrom || found == nil || found.Masked != nil || found.Pinned || !found.Original.IsObservation() {
			continue
		}
		item := *found
		item.Masked = &chat.Masked{Seq: seq, Tokens: view.Count(item.Original.Text)}
		item.Masked.Left = view.Count(view.Shown(&item).Text)
		if item.Masked.Left >= item.Masked.Tokens {
			continue
		}
		if edit.Mask == nil {
			edit.Mask = new(chat.Mask)
		}
		edit.Mask.Masked = append(slices.Clip(edit.Mask.Masked), *item.Masked)
	}
}
