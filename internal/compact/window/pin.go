package window

import (
	"slices"

	"precis/internal/chat"
)

// pinHeading is about how many tokens the heading takes that a pinned message gets once it has been summarised.
const pinHeading = 14

// pin keeps a pin's text in the view, word for word: where its message stands; else where the pin was made,
// so that the cache holds; and beside the summary once a compaction has followed.
func (v *View) pin(e *chat.Entry) {
	if target := v.Item(e.Target); target != nil && e.Note == "" {
		target.Pinned = true
		return
	}
	item := Item{Seq: e.Seq, Original: note(e, pinText(v.Path, e)), Pinned: true}
	if v.besideSummary(e) {
		item.Tokens = v.size(&item, Nowhere)
		v.Pins = append(v.Pins, item)
		return
	}
	at := v.Index(e.Seq)
	v.Items = slices.Insert(v.Items, at, item)
}

// besideSummary reports whether the compaction in force has taken the place where a pin's text stood.
func (v *View) besideSummary(pin *chat.Entry) bool {
	if v.Compaction == nil {
		return false
	}
	if pin.Note == "" {
		return pin.Seq < v.Compaction.Seq // its message was in view until then
	}
	return pin.Seq < v.Compaction.Compaction.Cut
}

func pinText(path []chat.Entry, e *chat.Entry) string {
	target := chat.Find(path, e.Target)
	if e.Note != "" || target == nil || target.Message == nil {
		return "[Pinned by the user]\n" + e.Note
	}
	m := target.Message
	return "[Pinned by the user, from an earlier " + m.Speaker() + " message]\n" + escapeMarkers(m.Text)
}

// Pinned estimates the tokens that pins take, with the rules that the user added.
func (v *View) Pinned() Estimate { return v.PinnedBefore(len(v.Items)) }

// PinnedBefore estimates the tokens that pins would take beside the summary after a cut at index.
func (v *View) PinnedBefore(index int) Estimate {
	tokens := Sum(v.Pins) + v.addedRules()
	for i := range index {
		item := &v.Items[i]
		switch {
		case !item.Pinned:
		case item.Original.Role == chat.Note:
			tokens += item.Tokens
		default:
			tokens += v.Estimate(item.Original.Text) + pinHeading
		}
	}
	return tokens
}
