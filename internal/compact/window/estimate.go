package window

import "precis/internal/chat"

// Estimate is our own reckoning of some tokens, added up message by message without the template being rendered.
// A plain int is the engine's count, as in a Load, a window or a limit. The planner goes from the one to the other
// by the ratio that the present prompt shows; see View.Scale.
type Estimate int

// Unscaled takes e for the engine's count, where none is at hand to scale it by or a few percent do not matter.
func (e Estimate) Unscaled() int { return int(e) }

// Estimate counts a text.
func (r *Rules) Estimate(text string) Estimate { return Estimate(r.Count(text)) }

// Size estimates the tokens of the conversation in view: the prompt without its fixed part.
func (v *View) Size() Estimate { return v.HeadSize() + Sum(v.Items) }

// Scale returns the engine's count of v's conversation, which is in load, over our estimate of it.
func (v *View) Scale(load Load) float64 {
	estimated := v.Size()
	counted := load.Used - load.Fixed()
	if estimated <= 0 || counted <= 0 {
		return 1
	}
	return float64(counted) / float64(estimated)
}

// Unanswered estimates the tokens of the messages that the model has not answered.
func (v *View) Unanswered() Estimate { return Sum(v.Items[v.FirstUnanswered:]) }

// HeadSize estimates what a compaction has put before the tail.
func (v *View) HeadSize() Estimate {
	return v.Preamble.Size() + v.summarySize + Sum(v.Pins)
}

// measure gives every item its size. It takes what it can from earlier, a view under the same rules, which may be nil.
func (v *View) measure(earlier *View) {
	var known []Item
	if earlier != nil {
		known = earlier.Items
	}
	for i := range v.Items {
		item := &v.Items[i]
		for len(known) > 0 && known[0].Seq < item.Seq {
			known = known[1:]
		}
		if len(known) > 0 && item.sameSize(&known[0]) {
			item.Tokens = known[0].Tokens
		} else {
			item.Tokens = v.size(item, i)
		}
	}
	if v.Compaction != nil {
		v.summarySize = v.Estimate(v.SummaryText())
	}
}

// sameSize reports whether two items must have one size. Reasoning may count in one view and not in the next.
func (item *Item) sameSize(other *Item) bool {
	sameForm := item.Clip == other.Clip && item.Masked == other.Masked
	return item.Original == other.Original && sameForm && item.Original.Reasoning == ""
}

// size estimates what item would add to the prompt at index i.
func (v *View) size(item *Item, i int) Estimate {
	template := &v.Model.Template
	m := v.Shown(item)
	tokens := v.Count(m.Text) + len(m.Media)*v.Model.PerMedia
	switch m.Role {
	case chat.Tool:
		tokens += template.PerObservation
	case chat.Note: // it becomes part of another message
	default:
		tokens += template.PerMessage
	}
	if v.showsReasoning(&m, i) {
		tokens += v.Count(m.Reasoning)
	}
	for _, call := range m.Calls {
		tokens += template.PerCall + v.Count(call.Name) + v.Count(call.Arguments)
	}
	return Estimate(tokens)
}

// showsReasoning reports whether the template renders the reasoning of m, the message at index i.
func (v *View) showsReasoning(m *chat.Message, i int) bool {
	if m.Reasoning == "" {
		return false
	}
	template := &v.Model.Template
	live := template.LiveReasoning && i > v.LatestUser
	return live || template.OldReasoning
}

// Size returns the item's Tokens, or 0 for no item.
func (item *Item) Size() Estimate {
	if item == nil {
		return 0
	}
	return item.Tokens
}

// Sum adds up the tokens of items.
func Sum(items []Item) (tokens Estimate) {
	for i := range items {
		tokens += items[i].Tokens
	}
	return tokens
}
