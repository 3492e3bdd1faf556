// Package reduce shortens messages that are too large for the room there is. It only plans clips: the log keeps every
// word. How one text is shortened is up to a Reducer.
package reduce

import (
	"math"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// Reducer returns a clip that leaves at most so many tokens of an item's text, its notices included.
// It reports false if the text is not of a kind that it knows, or it cannot use the room well.
type Reducer func(v *window.View, item *window.Item, tokens window.Estimate) (clip chat.Clip, ok bool)

// reducers are tried in order, from the most particular. The last takes any text.
var reducers = []Reducer{keepWholeFiles, keepEnds}

// ToFit returns the clips that bring the texts of items within budget together.
// Small texts stay whole, and the others share what is left, but get no less than floor each.
func ToFit(v *window.View, items []*window.Item, budget, floor window.Estimate) (clips []chat.Clip) {
	sizes := make([]window.Estimate, len(items))
	for i, item := range items {
		sizes[i] = v.Estimate(item.Text())
	}
	each := max(fairShare(sizes, budget), floor)
	for i, item := range items {
		if sizes[i] <= each {
			continue
		}
		for _, reducer := range reducers {
			clip, ok := reducer(v, item, each)
			if ok && v.Estimate(window.ApplyClip(item.Original.Text, &clip)) < sizes[i] { // a notice also takes room
				clips = append(clips, clip)
				break
			}
		}
	}
	return clips
}

// fairShare returns the largest cap under which sizes add up to no more than budget.
func fairShare(sizes []window.Estimate, budget window.Estimate) window.Estimate {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		each := budget / window.Estimate(len(sizes)-i)
		if size > each {
			return each
		}
		budget -= size
	}
	return math.MaxInt
}

// Arrivals returns the clips that keep the newest observations within their share of the window, and that bring back
// the files which a new request names. The engine has not read those observations yet, so their clips cost no cache.
func Arrivals(v *window.View, fixed int) []chat.Clip {
	var batch []*window.Item
	for _, item := range v.ItemsFrom(v.FirstUnanswered) {
		if item.Original.IsObservation() || item.IsReread() {
			batch = append(batch, item)
		}
	}
	clips := ToFit(v, batch, arrivalBudget(v, batch, fixed), window.Estimate(tuning.MinClip))
	return append(restoreNamedFiles(v), clips...)
}

// arrivalBudget returns the most tokens that a batch may take. Files that the model has just asked for get more than
// the policy's share, unless the user has lowered that: all that an edit could free, if they are then whole, and else
// all that is free now.
func arrivalBudget(v *window.View, batch []*window.Item, fixed int) window.Estimate {
	usual := window.Estimate(v.ArrivalBudget(fixed))
	if v.Policy.Clip < window.DefaultClip || v.FirstUnanswered == 0 {
		return usual
	}
	reply := v.Items[v.FirstUnanswered-1].Original
	var size, besidesFiles window.Estimate
	for _, item := range batch {
		size += item.Tokens
		readsFile := item.Original.IsResult() && toolcall.FileRead(toolcall.Answered(reply, item.Original)) != ""
		if !readsFile && !item.IsReread() {
			besidesFiles += item.Tokens
		}
	}
	if size <= usual || besidesFiles > usual {
		return usual
	}
	room := window.Estimate(window.Share(v.Threshold(fixed)-fixed, tuning.FileShare))
	if size <= room-v.HeadSize()-v.Request().Size() {
		return size
	}
	return max(usual, room-(v.Size()-size))
}
