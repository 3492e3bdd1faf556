package reduce

import (
	"precis/internal/chat"
	"precis/internal/compact/excerpt"
	"precis/internal/compact/ledger"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// keepWhatMatters is the Reducer for what a tool or the user has brought. It keeps the lines that excerpt.Select
// chooses, and declines a room so small that the notices would take most of it.
func keepWhatMatters(v *window.View, item *window.Item, tokens window.Estimate) (chat.Clip, bool) {
	m := item.Original
	if m.Role == chat.Assistant || tokens < tuning.MinSelection {
		return chat.Clip{}, false
	}
	order := orderFor(v, item, tokens.Unscaled())
	clip := chat.Clip{Seq: item.Seq}
	const tries = 3 // lines are counted one by one, which may come to a little less
	for range tries {
		selection := excerpt.Select(order)
		clip.Selection = &selection
		left := v.Estimate(window.ApplyClip(m.Text, &clip))
		if left <= tokens {
			clip.Missing = max(v.Count(m.Text)-left.Unscaled(), 1)
			return clip, len(selection.Kept) > 0
		}
		order.Tokens -= (left - tokens).Unscaled() + order.Notice
	}
	return clip, false
}

// orderFor says what matters in an item. In a result, that is what bears on the task and on the call. What the user has
// brought gets its passages with each request, so its selection only shows what kind of text it is.
func orderFor(v *window.View, item *window.Item, tokens int) excerpt.Order {
	text := item.Original.Text
	opening, notice := window.SelectionFrame(item.Seq, text)
	order := excerpt.Order{Text: text, Tokens: tokens - v.Count(opening), Notice: v.Count(notice), Count: v.Count}
	if item.Original.IsResult() || item.IsReread() {
		order.Ends = []chat.Span{{End: min(tuning.ResultOpening, tokens)}} // at most about a quarter of the room
		order.Task = v.Question()
		order.IsFile = item.IsReread() || v.ReadsText(item)
		if reply := v.ReplyBefore(item); reply != nil {
			order.Task += "\n" + reply.Text + "\n" + ledger.Arguments(reply)
		}
		return order
	}
	order.Sparing = true
	end := window.Share(tokens, tuning.DocumentEndShare)
	if item.Original.IsRequest() {
		questions := excerpt.Questions(text)
		order.Ends = append(questions[:], chat.Span{Start: len(text) - len(v.FitEnd(text, end)), End: len(text)})
	}
	order.Ends = append(order.Ends, chat.Span{End: len(v.Fit(text, end))})
	return order
}
