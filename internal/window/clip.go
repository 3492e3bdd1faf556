package window

import (
	"slices"

	"precis/internal/chat"
)

// minClip is the size in tokens below which nothing is clipped: what was left would say nothing.
const minClip = 96

// Arrivals returns the clips that keep the newest batch of observations within its share of the window.
// The engine has not read them yet, so this costs no cache.
func (v *View) Arrivals(fixed int) []chat.Clip {
	var batch []*Item
	for i := v.unread; i < len(v.Items); i++ {
		if v.Items[i].Original.IsObservation() {
			batch = append(batch, &v.Items[i])
		}
	}
	return v.clipTo(batch, v.arrivalRoom(fixed), minClip)
}

func (r *Rules) arrivalRoom(fixed int) int {
	return min(share(r.Model.Window, r.Policy.Clip), (r.Limit(fixed)-fixed)/2)
}

// clipTo returns the clips that bring the texts of items within budget together.
// Small texts stay whole, and the others share what is left, but get no less than floor each.
func (v *View) clipTo(items []*Item, budget, floor int) []chat.Clip {
	sizes := make([]int, len(items))
	for i, item := range items {
		sizes[i] = v.Count(item.text())
	}
	each := max(fairShare(sizes, budget), floor)
	var clips []chat.Clip
	for i, item := range items {
		if sizes[i] <= each {
			continue
		}
		if clip := v.clip(item, each); v.Count(clipped(item.Original.Text, &clip)) < sizes[i] {
			clips = append(clips, clip)
		}
	}
	return clips
}

// fairShare returns the largest cap under which sizes add up to no more than budget.
func fairShare(sizes []int, budget int) int {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if each := budget / (len(sizes) - i); size > each {
			return each
		}
		budget -= size
	}
	return int(^uint(0) >> 1)
}

// clip returns a clip that leaves at most tokens of item's text, three quarters of them from its start.
func (v *View) clip(item *Item, tokens int) chat.Clip {
	text := item.Original.Text
	whole := v.Count(text)
	c := chat.Clip{Seq: item.Seq, Missing: whole}
	room := max(tokens-v.Count(clipNotice(&c))-2, 0) // a token may be split at each seam
	head := v.fit(text, room-room/4, chat.Head)
	tail := v.fit(text[len(head):], room/4, chat.Tail)
	c.Head, c.Tail, c.Missing = len(head), len(tail), max(whole-v.Count(head)-v.Count(tail), 1)
	return c
}

// Fit returns the start of text that takes at most tokens.
func (r *Rules) Fit(text string, tokens int) string { return r.fit(text, tokens, chat.Head) }

// fit returns the end of text, as taken by end, that holds close to tokens and no more.
func (r *Rules) fit(text string, tokens int, end func(string, int) string) string {
	const mostBytesPerToken = 8
	part := end(text, tokens*mostBytesPerToken)
	for part != "" {
		n := r.Count(part)
		if n <= tokens {
			break
		}
		part = end(part, min(len(part)*tokens/n, len(part)-1))
	}
	return part
}
