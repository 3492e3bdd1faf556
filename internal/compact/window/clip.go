package window

import (
	"math"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
)

const (
	minClip         = 96 // tokens; of a text clipped to less, what was left would say nothing
	clipTailDivisor = 4  // a quarter of what is kept is the end, where a command says how it went
	usualClip       = 25 // percent of the window, by default
	fileShare       = 90 // percent of the room under the threshold; the rest lets the next step follow without an edit
	clipSeams       = 2  // a token may be split on each side of the notice
)

// Arrivals returns the clips that keep the newest batch of observations within its share of the window.
// The engine has not read them yet, so this costs no cache.
func (v *View) Arrivals(fixed int) []chat.Clip {
	var batch []*Item
	for i := v.firstUnanswered; i < len(v.Items); i++ {
		if v.Items[i].Original.IsObservation() || v.Items[i].isReread() {
			batch = append(batch, &v.Items[i])
		}
	}
	return append(v.filesAskedFor(), v.clipTo(batch, v.batchBudget(batch, fixed), minClip)...)
}

// batchBudget returns the most tokens that a batch may take. Files that the model has just asked for get more than the
// policy's share, unless the user has lowered that: all that an edit could free, if they are then whole, and else all
// that is free now.
func (v *View) batchBudget(batch []*Item, fixed int) Estimate {
	usual := Estimate(v.ArrivalBudget(fixed))
	if v.Policy.Clip < usualClip || v.firstUnanswered == 0 {
		return usual
	}
	var size, besidesFiles Estimate
	for _, item := range batch {
		size += item.Tokens
		call := toolcall.Answered(v.Items[v.firstUnanswered-1].Original, item.Original)
		if !item.isReread() && (!item.Original.IsResult() || toolcall.FileRead(call) == "") {
			besidesFiles += item.Tokens
		}
	}
	if size <= usual || besidesFiles > usual {
		return usual
	}
	room := Estimate(share(v.Threshold(fixed)-fixed, fileShare))
	if size <= room-v.headSize()-v.latest().tokens() {
		return size
	}
	return max(usual, room-(v.Size()-size))
}

// clipTo returns the clips that bring the texts of items within budget together.
// Small texts stay whole, and the others share what is left, but get no less than floor each.
func (v *View) clipTo(items []*Item, budget, floor Estimate) (clips []chat.Clip) {
	sizes := make([]Estimate, len(items))
	for i, item := range items {
		sizes[i] = v.estimate(item.text())
	}
	each := max(fairShare(sizes, budget), floor)
	for i, item := range items {
		if sizes[i] <= each {
			continue
		}
		clip := v.shorten(item, each)
		if v.estimate(clipped(item.Original.Text, &clip)) < sizes[i] { // the notice may outweigh what it replaces
			clips = append(clips, clip)
		}
	}
	return clips
}

// shorten returns a clip that leaves at most tokens of item's text: by whole files, if that uses most of them.
func (v *View) shorten(item *Item, tokens Estimate) chat.Clip {
	text := item.Original.Text
	if item.Original.Role != chat.Assistant && filesIn(text) != nil {
		files := v.listedIn(item)
		room := tokens - v.estimate(text)
		for _, f := range files {
			room += f.freed
		}
		clips, someStay := v.leaveOut(files, room)
		if someStay && clips != nil && clips[0].Files != nil {
			if left := v.estimate(clipped(text, &clips[0])); tokens/2 < left && left <= tokens {
				return clips[0]
			}
		}
	}
	return v.clip(item, tokens.Unscaled())
}

// fairShare returns the largest cap under which sizes add up to no more than budget.
func fairShare(sizes []Estimate, budget Estimate) Estimate {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		each := budget / Estimate(len(sizes)-i)
		if size > each {
			return each
		}
		budget -= size
	}
	return math.MaxInt
}

// clip returns a clip that leaves at most tokens of item's text, its notice included.
func (v *View) clip(item *Item, tokens int) chat.Clip {
	text := item.Original.Text
	whole := v.Count(text)
	notice := v.Count(clipNotice(&chat.Clip{Seq: item.Seq, Missing: whole}))
	kept := max(tokens-notice-clipSeams, 0)
	forTail := kept / clipTailDivisor
	head := v.fit(text, kept-forTail, chat.Opening)
	tail := v.fit(text[len(head):], forTail, chat.Closing)
	missing := max(whole-v.Count(head)-v.Count(tail), 1)
	return chat.Clip{Seq: item.Seq, Head: len(head), Tail: len(tail), Missing: missing}
}

// Fit returns the start of text that takes at most tokens, and ends in no piece of a number.
func (r *Rules) Fit(text string, tokens int) string { return r.fit(text, tokens, chat.Opening) }

// fit returns the end of text, as taken by end, that holds close to tokens and no more.
func (r *Rules) fit(text string, tokens int, end func(string, int) string) string {
	const mostBytesPerToken = 8 // twice that of prose, so the first guess is too long and the loop only shortens
	part := end(text, tokens*mostBytesPerToken)
	for part != "" {
		counted := r.Count(part)
		if counted <= tokens {
			break
		}
		inProportion := len(part) * tokens / counted
		part = end(part, min(inProportion, len(part)-1))
	}
	return part
}
