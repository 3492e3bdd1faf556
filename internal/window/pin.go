package window

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// pin keeps a pin's text in the view, word for word: where its message stands; else where the pin was made,
// so that the cache holds; and beside the summary once a compaction has followed.
func (v *View) pin(e *chat.Entry) {
	if item := v.Item(e.Target); item != nil && e.Note == "" {
		item.Pinned, item.Masked, item.Clip = true, nil, nil
		return
	}
	item := note(e, pinText(v.Path, e))
	item.Pinned = true
	if v.Compaction != nil && e.Seq < v.Compaction.Compaction.Cut || v.Compaction != nil && e.Note == "" && e.Seq < v.Compaction.Seq {
		item.Tokens = v.size(&item, -1)
		v.Pins = append(v.Pins, item)
		return
	}
	at, _ := v.index(e.Seq)
	v.Items = slices.Insert(v.Items, at, item)
}

func pinText(path []chat.Entry, e *chat.Entry) string {
	if target := chat.Find(path, e.Target); e.Note == "" && target != nil && target.Message != nil {
		return "[Pinned by the user, from an earlier " + target.Message.Speaker() + " message]\n" + unforged(target.Message.Text)
	}
	return "[Pinned by the user]\n" + e.Note
}

// Pinned returns the tokens that pins take.
func (v *View) Pinned() int { return v.pinnedBefore(len(v.Items)) }

// pinnedBefore returns the tokens that pins would take beside the summary after a cut at index.
func (v *View) pinnedBefore(index int) int {
	const heading = 14
	n := sum(v.Pins)
	for i := range v.Items[:index] {
		if item := &v.Items[i]; item.Pinned && item.Original.Role == chat.Note {
			n += item.Tokens
		} else if item.Pinned {
			n += v.Count(item.Original.Text) + heading
		}
	}
	return n
}

// PinRoom returns the most tokens that pins may take.
func (r *Rules) PinRoom(fixed int) int {
	return min(share(r.Model.Window, r.Policy.Pins), (r.Limit(fixed)-fixed)/2)
}

// Whole reports whether the view holds every word of the conversation.
func (v *View) Whole() bool {
	return v.Compaction == nil && !slices.ContainsFunc(v.Items, func(item Item) bool { return item.Masked != nil || item.Clip != nil })
}

// Shows reports whether the view holds the bytes from start to end of the text of the message numbered seq.
func (v *View) Shows(seq, start, end int) bool {
	item := v.Item(seq)
	switch {
	case item == nil:
		return seq == v.Request.seq() || seq == v.Brief.seq()
	case item.Masked != nil && item.Original.IsObservation():
		return false
	case item.Clip != nil:
		return end <= item.Clip.Head || start >= len(item.Original.Text)-item.Clip.Tail
	}
	return true
}

// RecallRoom returns the most tokens that one recall may add.
func (r *Rules) RecallRoom() int {
	const most = 600
	return min(share(r.Model.Window, r.Policy.Recall), most)
}

// Notes returns the pins, and the quotations that earlier recalls have left in view.
func (v *View) Notes() string {
	var all strings.Builder
	for _, items := range [][]Item{v.Pins, v.Items} {
		for i := range items {
			if items[i].Original.Role == chat.Note && items[i].Masked == nil {
				all.WriteString(items[i].Original.Text)
			}
		}
	}
	return all.String()
}
