package turn

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
)

// withEphemeralText appends the job's ephemeral text to the last message that is not the model's. At the end of the
// prompt, a change in it invalidates none of the cache before it.
func (job Job) withEphemeralText(view *window.View, messages []chat.Message) []chat.Message {
	if job.EphemeralText == "" {
		return messages
	}
	for i, m := range slices.Backward(messages) {
		if m.Role != chat.Assistant {
			messages[i].Text += "\n\n" + view.RequestText(job.EphemeralText, nil)
			break
		}
	}
	return messages
}

// withEphemeralMessage is withEphemeralText for a structured template. The text gets a message of its own, so that a
// cache mark can go before it. The number is of the messages from that one on.
func (job Job) withEphemeralMessage(view *window.View) ([]chat.Message, int) {
	messages := view.Messages()
	if job.EphemeralText == "" {
		return messages, 0
	}
	at := len(messages)
	for at > 1 && (messages[at-1].Role == chat.Assistant || messages[at-1].Role == chat.System) {
		at--
	}
	ephemeral := chat.Message{Role: chat.User, Text: view.RequestText(job.EphemeralText, nil)}
	return slices.Insert(messages, at, ephemeral), len(messages) + 1 - at
}

// carry is the ladder's Carry. It has each edit also mask the tool results that the proxy client has cleared.
func (job Job) carry(view *window.View, entry *chat.Entry, plan *planner.Plan) {
	if len(job.Cleared) > 0 && entry.MakesRoom() {
		maskCleared(view.With(*entry), entry, job.Cleared)
	}
	ladder.Carry(view, entry, plan)
}

// maskCleared adds cleared results to the edit that produced view. It takes only those in the part of the prompt
// that the edit invalidates anyway, so that masking them causes no cache miss.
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
