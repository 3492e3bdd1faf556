package reduce

import (
	"precis/internal/chat"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// splitTokens allows for a token being split on each side of a notice.
const splitTokens = 2

// keepEnds is the Reducer for any text. It keeps the start and the end, and parts no number.
func keepEnds(v *window.View, item *window.Item, tokens window.Estimate) (chat.Clip, bool) {
	text := item.Original.Text
	whole := v.Count(text)
	notice := v.Count(window.GapNotice(&chat.Clip{Seq: item.Seq, Missing: whole}, chat.Gap{}))
	kept := max(tokens.Unscaled()-notice-splitTokens, 0)
	forEnd := window.Share(kept, tuning.ClipEndShare)
	start := v.Fit(text, kept-forEnd)
	end := v.FitEnd(text[len(start):], forEnd)
	missing := max(whole-v.Count(start)-v.Count(end), 1)
	return chat.Clip{Seq: item.Seq, Head: len(start), Tail: len(end), Missing: missing}, true
}
