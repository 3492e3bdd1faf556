// Package reduce shortens messages that are too large for the room there is. It only plans clips: the log keeps every
// word. How one text is shortened is up to a Reducer.
package reduce

import (
	"math"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Reducer returns a clip that leaves at most so many tokens of an item's text, its notices included.
// It reports false if the text is not of a kind that it knows, or it cannot use the room well.
type Reducer func(v *window.View, item *window.Item, tokens window.Estimate) (clip chat.Clip, ok bool)

// reducers are tried in order, from the most particular. The last takes any text.
var reducers = []Reducer{keepWholeFiles, keepWhatMatters, keepEnds}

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
