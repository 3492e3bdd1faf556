package reduce

import (
	"precis/internal/chat"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// Arrivals returns the clips of what would not fit even if room were made from all that is older, and those that bring
// back the files which a new request names. The engine has read none of that, so these clips cost no cache.
func Arrivals(v *window.View, fixed int) []chat.Clip {
	clips := append(restoreNamedFiles(v), oversized(v, fixed)...)
	if clips != nil {
		v = v.With(chat.Entry{Kind: chat.KindClip, Clips: clips})
	}
	var batch []*window.Item
	for _, item := range v.ItemsFrom(v.FirstUnanswered) {
		if item.Original.IsObservation() || item.IsReread() {
			batch = append(batch, item)
		}
	}
	if batch == nil {
		return clips
	}
	return append(clips, ToFit(v, batch, arrivalBudget(v, batch, fixed), window.Estimate(tuning.MinClip))...)
}

// oversized returns the clips of the requests and replies that could not fit even alone. One that lists several files
// is left to the planner, which leaves out whole ones.
func oversized(v *window.View, fixed int) (clips []chat.Clip) {
	budget := window.Estimate(v.SelectionBudget(fixed))
	largest := window.Estimate(v.LargestRequest(fixed))
	for _, item := range v.ItemsFrom(0) {
		m := item.Original
		isSaid := m.IsRequest() || m.Role == chat.Assistant
		if item.Tokens <= largest || !isSaid || item.Pinned || item.Clip != nil || budget == 0 {
			continue
		}
		if len(item.Files()) > 1 && v.SizeWithoutFiles(item) <= largest {
			continue
		}
		if clip, ok := keepWhatMatters(v, item, budget); ok {
			clips = append(clips, clip)
		} else if m.Role == chat.Assistant && v.Estimate(m.Text) > largest {
			clips = append(clips, ToFit(v, []*window.Item{item}, budget, 0)...)
		}
	}
	return clips
}

// arrivalBudget returns the most tokens that a batch may take: all that it needs if it can fit, and else the policy's
// share. A file that the model has asked for gets what is free, if that is more.
func arrivalBudget(v *window.View, batch []*window.Item, fixed int) window.Estimate {
	usual := window.Estimate(v.ArrivalBudget(fixed))
	var size, besidesFiles window.Estimate
	for _, item := range batch {
		size += item.Tokens
		if !item.IsReread() && !v.ReadsText(item) {
			besidesFiles += item.Tokens
		}
	}
	switch {
	case size <= usual, v.Policy.Clip < window.DefaultClip:
		return usual
	case size <= roomFor(v, batch, size, fixed):
		return size
	case besidesFiles > usual:
		return usual
	}
	free := window.Estimate(window.Share(v.Threshold(fixed)-fixed, tuning.FileShare)) - (v.Size() - size)
	return max(usual, free)
}

// roomFor returns the room that can be made for a batch of that size. The user's files may take all that a request may.
// Results leave what the work so far needs: the summary or journal, or room for one, and the call that they answer.
func roomFor(v *window.View, batch []*window.Item, size window.Estimate, fixed int) window.Estimate {
	room := window.Estimate(v.LargestRequest(fixed)) - v.Request().Size()
	if batch[0].Original.Tool == chat.Attachment || v.FirstUnanswered == 0 {
		return room
	}
	call := v.Items[v.FirstUnanswered-1].Tokens
	older := v.Size() - size - call - v.Request().Size()
	summary := window.Estimate(window.Share(v.Limit(fixed)-fixed, tuning.MaxSummaryShare))
	return room - call - min(older, max(v.HeadSize(), summary))
}
